#include <barecuda/compile.hpp>
#include <barecuda/raw/nvrtc.hpp>

#include "interop/code_cache.hpp"
#include "interop/compiler_calls.hpp"

namespace barecuda {

using namespace detail;

namespace {

using Output = CompileOptions::Output;

BARECUDA_DEFINE_STATUS_NAME(raw::rtc::Status, BARECUDA_NVRTC_STATUSES)

std::vector<std::string> nvrtc_flags(const Gpu& gpu, const CompileOptions& options) {
  const std::string target = cat(target_for(gpu, options.target)).substr(3);
  // Without --no-source-include NVRTC would also read headers from the current folder, unseen by the cache.
  std::vector<std::string> flags{cat("-arch=", options.output == Output::ptx ? "compute_" : "sm_", target),
                                 "--no-source-include"};
  if (options.output == Output::lto_ir) flags.emplace_back("-dlto");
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
  const std::vector<std::string> flags = nvrtc_flags(gpu, options);

  CodeKey key;
  if (!options.cache_folder.empty()) {
    key.add_compiler(gpu.prepare(Library::nvrtc)).add(source.name).add(source.bytes).add(cat(flags.size()));
    for (const std::string& flag : flags) key.add(flag);
    for (const auto& folder : options.include_folders) key.add_folder(folder);
    for (const Code& header : options.headers) key.add(header.name).add(header.bytes);
  }
  return cached_code(options.cache_folder, key, source.name, [&] {
    return NvrtcProgram(api, source, options.headers).compile(flags, options.output);
  });
}

}  // namespace barecuda
