#pragma once

#include "cli/command.hpp"

namespace barecuda::bench {

/// `barecuda bench gemm`: the built-in engine against cuBLASLt.
cli::Command gemm_command();

}  // namespace barecuda::bench
