#pragma once

#include "cli/command.hpp"

namespace barecuda::bench {

cli::Command quantized_command();

}  // namespace barecuda::bench
