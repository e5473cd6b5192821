// Compiling and linking kernels at run time, with NVRTC and nvJitLink.
#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/tier.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace barecuda {

/// A source, a header or an image, in memory. The name appears in logs, and is what `#include` finds.
struct Code {
  std::string name{};   ///< Such as "scale.cu". It need not be a file on disk.
  std::string bytes{};  ///< The content, as text or binary.
};

/// What `compile` and `link` return. Load a cubin with `Module::from_bytes(gpu, code.bytes, code.name)`.
struct Compiled {
  Code code{};              ///< The image that was made.
  std::string log{};        ///< The compiler's warnings.
  bool from_cache = false;  ///< True if the cache folder already held it.
};

/// What `compile` makes, and from which headers and flags.
struct CompileOptions {
  /// Machine code (`cubin`), assembly (`ptx`), or input for link-time optimisation by `link` (`lto_ir`).
  enum class Output { cubin, ptx, lto_ir };
  Output output = Output::cubin;  ///< The kind of image to make.
  /// The architecture to compile for. The default is the GPU's own, without a suffix. If the GPU is newer
  /// than the compiler, it is the newest that runs there. If no cubin would run, `compile` makes PTX instead,
  /// and its log says so.
  std::optional<Target> target{};
  std::vector<std::string> flags{};  ///< More options for NVRTC, one in each string.
  std::vector<Code> headers{};       ///< Headers in memory, which `#include` finds by their names.
  /// Folders of headers on disk. Use these instead of `-I`, so that a change to any file in them misses the
  /// cache.
  std::vector<std::filesystem::path> include_folders{};
  std::filesystem::path cache_folder{};  ///< Where results are kept, if anywhere. Processes may share it.
};

/// `target`, `flags` and `cache_folder` are as in `CompileOptions`, but the flags go to nvJitLink.
struct LinkOptions {
  std::optional<Target> target{};
  std::vector<std::string> flags{};
  std::filesystem::path cache_folder{};
};

/// Compiles CUDA C++ with NVRTC, if the profile allows it. It blocks, and enqueues nothing. A failure throws
/// `library`, with the log.
[[nodiscard]] BARECUDA_API Compiled compile(const Gpu& gpu, const Code& source,
                                            const CompileOptions& options = {});

/// Links PTX, LTO-IR, relocatable cubins and fatbins into one cubin with nvJitLink, if the profile allows it.
/// It blocks and fails as `compile` does.
[[nodiscard]] BARECUDA_API Compiled link(const Gpu& gpu, const std::vector<Code>& inputs,
                                         const LinkOptions& options = {});

}  // namespace barecuda
