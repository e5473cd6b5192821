#pragma once

#include <cstdint>

namespace barecuda {

struct Traffic {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  friend bool operator==(const Traffic&, const Traffic&) = default;
};

/// What this process has asked of one device through barecuda. A replay adds the work that it recorded.
struct Counters {
  std::uint64_t launches = 0;
  std::uint64_t library_calls = 0;  ///< Calls of `Stream::enqueue`.
  std::uint64_t replays = 0;
  Traffic uploads{};
  Traffic downloads{};
  Traffic device_copies{};
  Traffic fills{};
  Traffic allocations{};
  std::uint64_t live_bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t waits = 0;  ///< Host waits.
  std::uint64_t jit_compiles = 0;
  friend bool operator==(const Counters&, const Counters&) = default;
};

}  // namespace barecuda
