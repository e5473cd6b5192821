#pragma once

#include "cli/command.hpp"

namespace barecuda::cli {

Command doctor_command();

}  // namespace barecuda::cli
