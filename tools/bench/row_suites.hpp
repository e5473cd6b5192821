#pragma once

#include "cli/command.hpp"

namespace barecuda::bench {

cli::Command norm_command();
cli::Command softmax_command();

}  // namespace barecuda::bench
