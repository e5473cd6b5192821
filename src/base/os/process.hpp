#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/os/environment.hpp"

namespace barecuda::detail::os {

/// Never 0.
int process_id() noexcept;

/// The file of the running program, or nothing if the system will not say.
std::filesystem::path program_path();

/// Whether it is a terminal that takes escape sequences.
bool standard_error_is_terminal() noexcept;

struct Program {
  std::vector<std::string> command;   ///< A first word without a folder is looked up in PATH.
  std::vector<Variable> environment;  ///< All of it.
  std::filesystem::path folder;       ///< Where it starts.
  std::filesystem::path output;       ///< The file that gets its standard output and error. It has no input.
};

/// Waits for the program, and returns its exit code, or 128 plus the signal that ended it. Throws `io` if it
/// cannot start.
int run_program(const Program& program);

}  // namespace barecuda::detail::os
