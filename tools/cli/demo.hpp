#pragma once

#include "cli/command.hpp"

namespace barecuda::cli {

Command demo_command();

}  // namespace barecuda::cli
