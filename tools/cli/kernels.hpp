#pragma once

#include "cli/command.hpp"

namespace barecuda::cli {

/// `barecuda kernels build | check | inspect`.
Command kernels_command();

}  // namespace barecuda::cli
