#pragma once

#include "cli/command.hpp"

namespace barecuda::cli {

Command bench_command();

}  // namespace barecuda::cli
