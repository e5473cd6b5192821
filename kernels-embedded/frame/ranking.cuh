// Elements as integers that compare as we rank them, for argmax, top-k and sampling.
#pragma once

#include "access.cuh"

namespace barecuda::frame {

/// A greater value ranks higher, NaN highest, and among equals the lowest index. No element's rank is 0.
using Rank = unsigned long long;

BARECUDA_DEVICE Rank rank_of(float value, uint32_t index) {
  const uint32_t bits = value != value ? 0x7fffffffU : __float_as_uint(value + 0.0F);  // -0 + 0 is +0.
  const uint32_t ordered = bits ^ (uint32_t(int(bits) >> 31) | 0x80000000U);
  return Rank{ordered} << 32 | ~index;
}

/// Rank 0 gives -1.
BARECUDA_DEVICE int index_of(Rank rank) { return ~uint32_t(rank); }

/// Rank 0 gives minus infinity.
BARECUDA_DEVICE float value_of(Rank rank) {
  const uint32_t ordered = rank >> 32;
  return rank == 0 ? -INFINITY : __uint_as_float(ordered ^ (uint32_t(int(~ordered) >> 31) | 0x80000000U));
}

}  // namespace barecuda::frame
