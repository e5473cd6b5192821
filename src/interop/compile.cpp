#include <barecuda/compile.hpp>
#include <barecuda/raw/nvrtc.hpp>

#include <algorithm>
#include <functional>

#include "interop/code_cache.hpp"
#include "interop/compiler_calls.hpp"

namespace barecuda {

using namespace detail;

namespace {

using Output = CompileOptions::Output;

BARECUDA_DEFINE_STATUS_NAME(raw::rtc::Status, BARECUDA_NVRTC_STATUSES)

/// What NVRTC is asked to make, and why if that is not what the options say.
struct Product {
  Target target;
  Output output;
  std::string note{};
};

/// Newest first, or none if this NVRTC cannot say.
std::vector<int> supported_archs(const raw::Nvrtc& api) {
  int count = 0;
  if (!api.get_arch_count || !api.get_archs || api.get_arch_count(&count) != raw::rtc::Status::success)
    return {};
  std::vector<int> archs(static_cast<std::size_t>(count));
  if (api.get_archs(archs.data()) != raw::rtc::Status::success) return {};
  std::ranges::sort(archs, std::greater{});
  return archs;
}

/// An NVRTC that is older than the GPU can still make code that runs on it: a cubin for an earlier GPU of the
/// same family, or failing that, PTX for the driver to compile.
Product product_for(const Gpu& gpu, const raw::Nvrtc& api, const CompileOptions& options) {
  if (options.target) return {*options.target, options.output};
  const Target own = own_target(gpu);
  const std::vector<int> archs = supported_archs(api);
  const auto first_where = [&](bool (Target::*runs_on)(ComputeCapability) const noexcept) {
    return std::ranges::find_if(archs, [&](int sm) { return (Target{sm}.*runs_on)(own.capability()); });
  };
  auto found = options.output == Output::cubin ? first_where(&Target::cubin_runs_on) : archs.end();
  const bool as_ptx = options.output == Output::cubin && found == archs.end();
  if (found == archs.end()) found = first_where(&Target::ptx_runs_on);
  if (found == archs.end() || *found == own.sm) return {own, options.output};
  return {{*found},
          as_ptx ? Output::ptx : options.output,
          cat("NVRTC ", gpu.prepare(Library::nvrtc).version, " does not know ", own, ", so this is ",
              as_ptx ? "PTX for " : "for ", Target{*found}, '\n')};
}

std::vector<std::string> nvrtc_flags(const Product& product, const CompileOptions& options) {
  const std::string target = cat(product.target).substr(3);
  // Without --no-source-include NVRTC would also read headers from the current folder, unseen by the cache.
  std::vector<std::string> flags{cat("-arch=", product.output == Output::ptx ? "compute_" : "sm_", target),
                                 "--no-source-include"};
  if (product.output == Output::lto_ir) flags.emplace_back("-dlto");
  for (const auto& folder : options.include_folders)
    flags.push_back(cat("-I", std::filesystem::absolute(folder)));
  for (const std::string& flag : options.flags) {
    for (const auto& [prefix, field] : {std::pair{"-I", "include_folders"},
                                        {"--include-path", "include_folders"},
                                        {"-arch", "target"},
                                        {"--gpu-architecture", "target"}}) {
      if (flag.starts_with(prefix)) {
        fail(ErrorKind::invalid_argument, "the flag ", flag, " is not taken; set CompileOptions::", field,
             " instead");
      }
    }
    flags.push_back(flag);
  }
  return flags;
}

class NvrtcProgram {
 public:
  NvrtcProgram(const raw::Nvrtc& api, const Code& source, const std::vector<Code>& headers)
      : api_(api), name_(source.name) {
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const Code& header : headers) {
      texts.push_back(header.bytes.c_str());
      names.push_back(header.name.c_str());
    }
    check(api.create_program(&program_, source.bytes.c_str(), source.name.c_str(),
                             static_cast<int>(headers.size()), texts.data(), names.data()),
          api.create_program.name);
  }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;
  ~NvrtcProgram() { api_.destroy_program(&program_); }

  [[nodiscard]] Compiled compile(const std::vector<std::string>& flags, Output output) const {
    check(api_.compile_program(program_, static_cast<int>(flags.size()), c_strings(flags).data()),
          api_.compile_program.name);
    std::string bytes = image(output);
    if (bytes.empty()) {
      fail(ErrorKind::invalid_argument, "NVRTC made no such output of ", name_, " with ", join(flags, " "),
           "; choose it with CompileOptions::output, not with a flag");
    }
    return {{name_, std::move(bytes)}, log_text()};
  }

 private:
  [[nodiscard]] std::string image(Output output) const {
    if (output == Output::cubin) return fetch_output(program_, api_.get_cubin_size, api_.get_cubin);
    if (output == Output::lto_ir) return fetch_output(program_, api_.get_lto_ir_size, api_.get_lto_ir);
    return up_to_nul(fetch_output(program_, api_.get_ptx_size, api_.get_ptx));
  }
  [[nodiscard]] std::string log_text() const {
    return up_to_nul(fetch_output(program_, api_.get_log_size, api_.get_log));
  }

  void check(raw::rtc::Status status, const char* call) const {
    if (status == raw::rtc::Status::success) return;
    throw library_error(call, static_cast<int>(status), status_name(status),
                        cat(" on ", name_, ":\n", log_text()));
  }

  const raw::Nvrtc& api_;
  std::string name_;
  raw::rtc::Program program_ = nullptr;
};

}  // namespace

Compiled compile(const Gpu& gpu, const Code& source, const CompileOptions& options) {
  const auto& api = library_table<raw::Nvrtc, Library::nvrtc>(gpu);
  const Product product = product_for(gpu, api, options);
  const std::vector<std::string> flags = nvrtc_flags(product, options);

  CodeKey key;
  if (!options.cache_folder.empty()) {
    key.add_compiler(gpu.prepare(Library::nvrtc)).add(source.name).add(source.bytes).add(cat(flags.size()));
    for (const std::string& flag : flags) key.add(flag);
    for (const auto& folder : options.include_folders) key.add_folder(folder);
    for (const Code& header : options.headers) key.add(header.name).add(header.bytes);
  }
  Compiled compiled = cached_code(options.cache_folder, key, source.name, [&] {
    return NvrtcProgram(api, source, options.headers).compile(flags, product.output);
  });
  compiled.log.insert(0, product.note);
  return compiled;
}

}  // namespace barecuda
