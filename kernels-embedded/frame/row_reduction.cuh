// For kernels that hold a row in registers, reduce it, and write a row of the same length.
#pragma once

#include <barecuda/device/reduce.cuh>

#include "access.cuh"

namespace barecuda::frame {

/// Combines the values of the threads that share a row or a chunk, and gives each the result. Every thread of
/// the CTA must call it. A kernel numbers its calls with `Round`, so that each has its own shared memory.
template <int Round, class T, class Combine>
BARECUDA_DEVICE T reduce_row(const Place& place, T value, Combine combine) {
  __shared__ T warps[32];
  if (place.threads > warp_size) return block_reduce(value, combine, warps);
#pragma unroll
  for (int mask = warp_size / 2; mask > 0; mask /= 2) {
    const T other = shuffle_xor(value, mask);
    if (mask < place.threads) value = combine(value, other);
  }
  return value;
}

/// Starts a thread's worth of the row on its way to L2 while the kernel before is still running.
template <class Access>
BARECUDA_DEVICE void prefetch_share(const Rows& operand, const char* row, const Place& place) {
  const uint32_t column = (place.chunk * place.threads + place.thread) * Access::count;
  if (operand.data != nullptr && column < place.columns) prefetch_to_l2(row + column * operand.step);
}

/// The partial results of the thread's row, one for each chunk.
template <class T>
BARECUDA_DEVICE T* partials_of(void* partials, const RowTiling& tiling, const Place& place) {
  return static_cast<T*>(partials) + uint64_t{place.row} * tiling.chunks.value;
}

}  // namespace barecuda::frame

/// The entries among which `tile_reduction` chooses, as `BARECUDA_MAP_ENTRIES` gives those of `tile_map`.
#define BARECUDA_REDUCTION_ENTRIES(function, threads, Arguments)                                       \
  BARECUDA_OPERATION_ENTRY(function##_f32, threads, Arguments, function<Vectors<float>>)               \
  BARECUDA_OPERATION_ENTRY(function##_f16, threads, Arguments, function<Vectors<barecuda::Half>>)      \
  BARECUDA_OPERATION_ENTRY(function##_bf16, threads, Arguments, function<Vectors<barecuda::BFloat16>>) \
  BARECUDA_OPERATION_ENTRY(function##_packets, threads, Arguments, function<Packet>)                   \
  BARECUDA_OPERATION_ENTRY(function##_singles, threads, Arguments, function<Singles<singles_in_reduction>>)
