#pragma once

// The state spaces. Global and constant addresses are the host's own. Shared, local and parameter addresses
// are offsets, and each of those spaces has a window in the generic space that no host address can lie in.

#include "sim/ptx/warp.hpp"

namespace barecuda::sim::ptx {

/// The upper half of the generic addresses in a space's window; 0 for spaces that need none.
constexpr u32 window_of(Space space) noexcept {
  return space >= Space::shared ? 0xfff00000U + static_cast<u32>(space) : 0;
}

constexpr Space space_of(u64 generic) noexcept {
  const auto window = static_cast<u32>(generic >> 32U);
  const bool windowed = window >= window_of(Space::shared) && window <= window_of(Space::parameter);
  return windowed ? static_cast<Space>(window & 0xffU) : Space::global;
}

/// Above this bit, a shared address holds one more than the rank of its block, or 0 for the thread's own.
inline constexpr u32 shared_rank_shift = 24;

enum class Intent : u8 { read, write };

struct Address {
  Space space = Space::generic;
  Value base{};
  u64 offset = 0;
};

/// Where each lane's access lands.
struct Located {
  std::array<std::byte*, warp_size> at;
  Mask shared =
      0;  ///< The lanes whose access is to shared memory, which the caller must show to the `Shadow`.
  Lanes shared_offset;
};

/// Both throw `Fault` for an access that is out of bounds, not aligned to `alignment`, or a forbidden write.
void locate(Warp& warp, const Address& address, Mask lanes, u32 bytes, Intent intent, Located& located);
std::byte* locate_one(Warp& warp, u32 lane, Space space, u64 address, u32 bytes, u32 alignment,
                      Intent intent);

}  // namespace barecuda::sim::ptx
