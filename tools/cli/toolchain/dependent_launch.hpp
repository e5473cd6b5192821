#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace barecuda::toolchain {

/// An entry that may start before the previous kernel has ended, and could then read stale data.
struct EarlyEntry {
  std::string_view name{};
  /// The line of its first load through the read-only path after `griddepcontrol.wait`, which ptxas may move
  /// ahead of the wait. It is 0 if the entry never waits.
  std::size_t line = 0;
};

/// Follows each such entry in the order of its text, and into the functions that it calls by name.
std::vector<EarlyEntry> unsafe_early_entries(std::string_view ptx);

}  // namespace barecuda::toolchain
