#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/toolchain/common.hpp"

namespace barecuda::toolchain {

/// A compiler's version, "12.4.131", or a pin on one, which may leave out the build number.
struct Release {
  Version version{};

  static std::optional<Release> parse(std::string_view text);
  [[nodiscard]] bool admits(Release found) const noexcept;
  friend bool operator==(const Release&, const Release&) = default;
};

inline std::string to_string(Release release) { return to_string(release.version); }

/// One compiler run, without its file names. An empty `tool` is PTX that is only copied.
struct Step {
  std::string tool{};
  Release release{};
  std::vector<std::string> arguments{};

  /// Whether `done` is a run of this step.
  [[nodiscard]] bool admits(const Step& done) const noexcept {
    return tool == done.tool && release.admits(done.release) && arguments == done.arguments;
  }
};

struct ImagePlan {
  std::string file{};  ///< Within `Project::images()`.
  Target target{};
  Step step{};
};

/// What the name of a compressed image ends in.
inline constexpr std::string_view compressed_suffix = ".zst";

/// An image's file name without that suffix.
std::string plain_name(std::string_view file);

/// One tier of one area.
struct Variant {
  std::string area{};
  Tier tier{};
  /// Relative to the project's folder. Of several sources this is the last, and `ptx.step` includes the
  /// others.
  std::string source{};
  ImagePlan ptx{};
  std::vector<ImagePlan> cubins{};
  Version max_isa{};
  bool allow_spills = false;
  bool allow_narrowing = false;
  bool allow_early_loads = false;
};

/// The folder of the <barecuda/...> headers that were built or installed with this program.
fs::path library_headers();

/// A kernels.json with every default and inherited setting worked out. docs/kernels.md has the format.
struct Project {
  fs::path file{};
  std::vector<Variant> variants{};  ///< Areas in the file's order, and each one's tiers from the lowest.

  /// Takes the file or its folder. Throws `io` or `invalid_file`.
  static Project read(const fs::path& path);

  [[nodiscard]] fs::path folder() const { return file.has_parent_path() ? file.parent_path() : "."; }
  [[nodiscard]] fs::path images() const { return file.parent_path() / "images"; }
  [[nodiscard]] fs::path manifest() const { return images() / "manifest.json"; }
  /// The file of a source that the manifest names. barecuda's own headers are named <barecuda/FILE>.
  [[nodiscard]] fs::path locate(std::string_view source) const;
  /// "`barecuda kernels build FOLDER`", for the cure in a message.
  [[nodiscard]] std::string build_command() const { return cat("`barecuda kernels build ", folder(), '`'); }
};

}  // namespace barecuda::toolchain
