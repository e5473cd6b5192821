#pragma once

#include <string>
#include <vector>

#include "cli/toolchain/manifest.hpp"

namespace barecuda::toolchain {

struct Finding {
  std::string check{};  ///< A stable name; docs/kernels.md lists them.
  fs::path file{};
  std::string message{};  ///< The cause, then after a semicolon the cure.
};

/// Everything that is wrong with a project's committed images. It runs no compiler and writes nothing.
std::vector<Finding> check(const Project& project);

/// The committed images whose plain bytes differ from those of `rebuilt`. `check` must have found nothing.
std::vector<Finding> compare(const Project& project, Manifest rebuilt);

}  // namespace barecuda::toolchain
