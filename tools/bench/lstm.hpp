#pragma once

#include "cli/command.hpp"

namespace barecuda::bench {

cli::Command lstm_command();

}  // namespace barecuda::bench
