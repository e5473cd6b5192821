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
  std::string name{};
  std::string bytes{};
};

/// Load a cubin with `Module::from_bytes(gpu, code.bytes, code.name)`.
struct Compiled {
  Code code{};
  std::string log{};  ///< The compiler's warnings.
  bool from_cache = false;
};

struct CompileOptions {
  enum class Output { cubin, ptx, lto_ir };
  Output output = Output::cubin;
  /// If not given, the GPU's own, without a suffix. For a GPU that is newer than the compiler it is the
  /// newest that runs there; if no cubin would, `compile` makes PTX in its place. Its log then says so.
  std::optional<Target> target{};
  std::vector<std::string> flags{};
  std::vector<Code> headers{};
  /// For headers on disk, in place of -I: a change to any file in them is a miss in the cache.
  std::vector<std::filesystem::path> include_folders{};
  std::filesystem::path cache_folder{};  ///< Empty keeps nothing. Processes may share one.
};

/// Each field is as in `CompileOptions`.
struct LinkOptions {
  std::optional<Target> target{};
  std::vector<std::string> flags{};
  std::filesystem::path cache_folder{};
};

/// Compiles CUDA C++ with NVRTC, if the profile allows it. It blocks, and enqueues nothing. A failure throws
/// `library`, with the log.
[[nodiscard]] BARECUDA_API Compiled compile(const Gpu& gpu, const Code& source,
                                            const CompileOptions& options = {});

/// Links PTX, LTO-IR, relocatable cubins and fatbins into one cubin with nvJitLink, likewise.
[[nodiscard]] BARECUDA_API Compiled link(const Gpu& gpu, const std::vector<Code>& inputs,
                                         const LinkOptions& options = {});

}  // namespace barecuda
