#pragma once

#include "cli/command.hpp"

namespace barecuda::bench {

/// `barecuda bench conv`: the built-in engine against cuDNN.
cli::Command conv_command();

}  // namespace barecuda::bench
