#pragma once

#include "cli/command.hpp"

namespace barecuda::bench {

cli::Command attention_command();

}  // namespace barecuda::bench
