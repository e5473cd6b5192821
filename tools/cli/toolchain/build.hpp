#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/toolchain/compilers.hpp"
#include "cli/toolchain/manifest.hpp"

namespace barecuda::toolchain {

/// The part of a project to build. An empty list admits everything.
struct BuildLimits {
  std::vector<std::string> areas{};
  std::vector<Tier> tiers{};
  std::vector<Target> targets{};  ///< Of cubins.
  bool ptx_only = false;

  [[nodiscard]] bool any() const noexcept {
    return !areas.empty() || !tiers.empty() || !targets.empty() || ptx_only;
  }
  [[nodiscard]] bool admit(const ImagePlan& cubin) const;
  [[nodiscard]] bool admit(const Variant& variant) const;
};

struct BuildOptions {
  CompilerOptions compilers{};
  std::size_t jobs = 1;
  bool force = false;
  BuildLimits limits{};
  /// Told of each image as it is made, with what its compiler had to say. Calls never overlap.
  std::function<void(const std::string& file, const std::string& remarks)> progress{};
};

struct BuildResult {
  std::size_t built = 0;
  std::size_t kept = 0;
  std::vector<std::string> failures{};
};

/// Brings `project.images()` up to date. A variant's files are replaced together, once all of them compiled;
/// one that fails, or is outside the limits, keeps its old files. A cubin outside the limits is deleted once
/// it is out of date, so that no program embeds a cubin of other PTX than the one beside it.
BuildResult build(const Project& project, const BuildOptions& options);

/// Compiles everything afresh and writes nothing, so it compresses nothing either. Throws the first failure.
Manifest rebuild(const Project& project, const BuildOptions& options);

}  // namespace barecuda::toolchain
