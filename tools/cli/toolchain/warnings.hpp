#pragma once

#include <vector>

#include "cli/toolchain/check.hpp"

namespace barecuda::toolchain {

/// What is legal in a project, but probably not what its author meant. Like `check`, it runs no compiler. It
/// passes over the files that it cannot read, since `check` reports those.
std::vector<Finding> warnings(const Project& project);

}  // namespace barecuda::toolchain
