#pragma once

#include "support/paths.hpp"

namespace barecuda::test {

/// Runs the matching cases of this program in a new process, with these NAME=value variables set.
Outcome run_case(std::vector<std::string> variables, const std::string& pattern);

/// For a case that would spoil this process, or needs a fresh one. Begin it with `if (ran_alone()) return;`:
/// the case then runs in a process of its own, which must pass and log nothing.
bool ran_alone();

}  // namespace barecuda::test
