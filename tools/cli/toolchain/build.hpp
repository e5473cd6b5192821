#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/toolchain/compilers.hpp"
#include "cli/toolchain/manifest.hpp"

namespace barecuda::toolchain {

struct BuildOptions {
  CompilerOptions compilers{};
  std::size_t jobs = 1;
  bool force = false;
  /// Told of each image as it is made, with what its compiler had to say. Calls never overlap.
  std::function<void(const std::string& file, const std::string& remarks)> progress{};
};

struct BuildResult {
  std::size_t built = 0;
  std::size_t kept = 0;
  std::vector<std::string> failures{};
};

/// Brings `project.images()` up to date. A variant's files are replaced together, once all of them compiled;
/// one that fails keeps its old files.
BuildResult build(const Project& project, const BuildOptions& options);

/// Compiles everything afresh and writes nothing. Throws the first failure.
Manifest rebuild(const Project& project, const BuildOptions& options);

}  // namespace barecuda::toolchain
