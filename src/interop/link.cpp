#include <algorithm>
#include <barecuda/compile.hpp>
#include <barecuda/raw/nvjitlink.hpp>

#include "interop/code_cache.hpp"
#include "interop/compiler_calls.hpp"
#include "kernels/image/image.hpp"

namespace barecuda {

using namespace detail;

namespace {

namespace jitlink = raw::jitlink;

BARECUDA_DEFINE_STATUS_NAME(jitlink::Status, BARECUDA_NVJITLINK_STATUSES)

bool is_lto_ir(const Code& input) noexcept { return input.bytes.starts_with("\xED\x43\x4E\x7F"); }

class Linker {
 public:
  explicit Linker(const raw::NvJitLink& api) noexcept : api_(api) {}
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker() {
    if (handle_ != nullptr) api_.destroy(&handle_);
  }

  bool knows(Target target) {
    return api_.create(&handle_, 1, c_strings({cat("-arch=", target)}).data()) == jitlink::Status::success;
  }

  Compiled link(const std::vector<Code>& inputs, const std::vector<std::string>& flags,
                const std::string& name) {
    check(api_.create(&handle_, static_cast<std::uint32_t>(flags.size()), c_strings(flags).data()),
          api_.create.name, join(flags, " "));
    for (const Code& input : inputs) add(input);
    check(api_.complete(handle_), api_.complete.name, name);
    std::string cubin = fetch_output(handle_, api_.get_cubin_size, api_.get_cubin);
    if (cubin.empty()) check(jitlink::Status::internal, api_.get_cubin.name, name);
    return {{name, std::move(cubin)},
            up_to_nul(fetch_output(handle_, api_.get_info_log_size, api_.get_info_log))};
  }

 private:
  void add(const Code& input) {
    auto kind = jitlink::Input::lto_ir;
    std::string bytes = input.bytes;
    if (!is_lto_ir(input)) {
      const ImageFormat format = inspect_image(bytes, input.name).format;
      kind = format == ImageFormat::cubin ? jitlink::Input::cubin : jitlink::Input::fatbin;
      if (format == ImageFormat::ptx) {
        kind = jitlink::Input::ptx;
        bytes = clean_ptx(bytes) + '\0';
      }
    }
    check(api_.add_data(handle_, kind, bytes.data(), bytes.size(), input.name.c_str()), api_.add_data.name,
          input.name);
  }

  void check(jitlink::Status status, const char* call, std::string_view subject) const {
    if (status == jitlink::Status::success) return;
    const std::string errors = up_to_nul(fetch_output(handle_, api_.get_error_log_size, api_.get_error_log));
    throw library_error(call, static_cast<int>(status), status_name(status),
                        cat(" on ", subject, ":\n", errors));
  }

  const raw::NvJitLink& api_;
  jitlink::Handle handle_ = nullptr;
};

/// The GPU's own, or for an nvJitLink that is older than the GPU, the newest of its family that it takes.
Target link_target(const Gpu& gpu, const raw::NvJitLink& api) {
  const Target own = own_target(gpu);
  for (Target target = own; target.sm / 10 == own.sm / 10; --target.sm) {
    if (target.cubin_runs_on(own.capability()) && Linker(api).knows(target)) return target;
  }
  return own;
}

}  // namespace

Compiled link(const Gpu& gpu, const std::vector<Code>& inputs, const LinkOptions& options) {
  const auto& api = library_table<raw::NvJitLink, Library::nvjitlink>(gpu);
  if (inputs.empty()) fail(ErrorKind::invalid_argument, "there is nothing to link; give at least one input");
  std::vector<std::string> flags{cat("-arch=", options.target ? *options.target : link_target(gpu, api))};
  if (std::ranges::any_of(inputs, is_lto_ir)) flags.emplace_back("-lto");
  flags.insert(flags.end(), options.flags.begin(), options.flags.end());

  CodeKey key;
  if (!options.cache_folder.empty()) {
    key.add_compiler(gpu.prepare(Library::nvjitlink)).add(cat(flags.size()));
    for (const std::string& flag : flags) key.add(flag);
    for (const Code& input : inputs) key.add(input.name).add(input.bytes);
  }
  const std::string& name = inputs.front().name;
  return cached_code(options.cache_folder, key, name, [&] { return Linker(api).link(inputs, flags, name); });
}

}  // namespace barecuda
