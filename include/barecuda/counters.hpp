// Running totals of a device's work, from `Gpu::counters`.
#pragma once

#include <cstdint>

namespace barecuda {

/// One kind of transfer or allocation: the `count` of them, and their `bytes` in all.
struct Traffic {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  friend bool operator==(const Traffic&, const Traffic&) = default;
};

/// What this process has asked of one device through barecuda. A replay adds the work that it recorded.
struct Counters {
  std::uint64_t launches = 0;       ///< Kernel launches.
  std::uint64_t library_calls = 0;  ///< Calls of `Stream::enqueue`.
  std::uint64_t replays = 0;        ///< Launches of a graph.
  Traffic uploads{};                ///< Copies from the host to the device.
  Traffic downloads{};              ///< Copies from the device to the host.
  Traffic device_copies{};          ///< Copies from device memory to device memory.
  Traffic fills{};                  ///< Calls that set every element to one value.
  Traffic allocations{};            ///< Allocations of device memory.
  std::uint64_t live_bytes = 0;     ///< Device memory that is allocated now.
  std::uint64_t peak_bytes = 0;     ///< The most that `live_bytes` has been.
  std::uint64_t waits = 0;          ///< Times that the host has waited for the device.
  std::uint64_t jit_compiles = 0;   ///< Images that were loaded through the driver's PTX compiler.
  friend bool operator==(const Counters&, const Counters&) = default;
};

}  // namespace barecuda
