// Reductions over a warp and over a block. The order is fixed, so the same input gives the same bits.
#pragma once

#include <barecuda/device/warp.cuh>

#include <cstring>

namespace barecuda::device {

/// Adds two values. Pass it as the `combine` of a reduction.
struct Sum {
  template <class T>
  BARECUDA_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

/// Takes the larger of two values. As with `fmaxf`, a NaN loses to any number.
struct Max {
  template <class T>
  BARECUDA_DEVICE T operator()(T a, T b) const {
    return max(a, b);
  }
};

/// Takes the smaller of two values. As with `fminf`, a NaN loses to any number.
struct Min {
  template <class T>
  BARECUDA_DEVICE T operator()(T a, T b) const {
    return min(a, b);
  }
};

/// The value that lane `lane_index() ^ mask` holds. `T` is any plain type of whole 32-bit words.
template <class T>
BARECUDA_DEVICE T shuffle_xor(T value, int mask) {
  static_assert(sizeof(T) % 4 == 0);
  uint32_t words[sizeof(T) / 4];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (uint32_t& word : words) word = __shfl_xor_sync(all_lanes, word, mask);
  memcpy(&value, words, sizeof(T));
  return value;
}

/// Combines the values of each run of `Lanes` lanes, a power of two. The whole warp must call it. If
/// `combine` is commutative, every lane of a run gets the same bits.
template <int Lanes = warp_size, class T, class Combine>
BARECUDA_DEVICE T warp_reduce(T value, Combine combine) {
  static_assert(Lanes > 0 && warp_size % Lanes == 0);
#pragma unroll
  for (int mask = Lanes / 2; mask > 0; mask /= 2) value = combine(value, shuffle_xor(value, mask));
  return value;
}

/// Combines the values of a one-dimensional block of whole warps. Every thread must call it, and gets the
/// result. `scratch` is shared memory with one `T` for each warp. The next call needs different scratch,
/// unless a barrier lies between the two. Alternating between two scratch arrays is therefore safe.
template <class T, class Combine>
BARECUDA_DEVICE T block_reduce(T value, Combine combine, T* scratch) {
  value = warp_reduce(value, combine);
  if (lane_index() == 0) scratch[warp_index()] = value;
  __syncthreads();
  const int warps = blockDim.x / warp_size;
  value = scratch[0];
#pragma unroll 4
  for (int warp = 1; warp < warps; ++warp) value = combine(value, scratch[warp]);
  return value;
}

}  // namespace barecuda::device
