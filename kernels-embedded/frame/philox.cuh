#pragma once

#include "access.cuh"

namespace barecuda::frame {

/// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3". The key is `seed`,
/// and the counter is `first`, `second` and the two halves of `offset`.
BARECUDA_DEVICE uint4 philox(uint64_t seed, uint64_t offset, uint32_t first, uint32_t second) {
  uint4 counter{first, second, uint32_t(offset), uint32_t(offset >> 32)};
  uint2 key{uint32_t(seed), uint32_t(seed >> 32)};
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const uint64_t low = uint64_t{0xD2511F53U} * counter.x;
    const uint64_t high = uint64_t{0xCD9E8D57U} * counter.z;
    counter = {uint32_t(high >> 32) ^ counter.y ^ key.x, uint32_t(high),
               uint32_t(low >> 32) ^ counter.w ^ key.y, uint32_t(low)};
    key = {key.x + 0x9E3779B9U, key.y + 0xBB67AE85U};
  }
  return counter;
}

/// Above 0 and at most 1. Near 0 it keeps all 32 bits.
BARECUDA_DEVICE float positive_uniform(uint32_t bits) { return fmaf(bits, 0x1p-32F, 0x1p-33F); }

}  // namespace barecuda::frame
