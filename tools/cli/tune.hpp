#pragma once

#include "cli/command.hpp"

namespace barecuda::cli {

Command tune_command();

}  // namespace barecuda::cli
