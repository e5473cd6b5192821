#pragma once

#include "cli/command.hpp"

namespace barecuda::cli {

/// `barecuda audit BINARY`.
Command audit_command();

}  // namespace barecuda::cli
