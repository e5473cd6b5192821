// What every device header needs: the function qualifier, and a thread's place among the warps.
#pragma once

#include <cstdint>

#define BARECUDA_DEVICE __device__ __forceinline__

namespace barecuda::device {

using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

inline constexpr int warp_size = 32;
inline constexpr uint32_t all_lanes = ~0U;

/// These two assume a block with one axis.
BARECUDA_DEVICE int lane_index() { return threadIdx.x % warp_size; }
BARECUDA_DEVICE int warp_index() { return threadIdx.x / warp_size; }

/// Lane 0's value, for the whole warp. The assembler then knows that branches on it do not diverge.
template <class T>
BARECUDA_DEVICE T warp_uniform(T value) {
  return __shfl_sync(all_lanes, value, 0);
}

/// The value itself, by a route that the assembler cannot repeat. It then stays in a register, and is not
/// worked out again in every round of a loop. The whole warp must call it.
template <class T>
BARECUDA_DEVICE T keep_in_register(T value) {
  return __shfl_xor_sync(all_lanes, value, 0);
}

/// Waits until `threads` threads, in whole warps, have reached barrier `id`. Barrier 0 is `__syncthreads`'s,
/// and the last is 15.
template <int Id>
BARECUDA_DEVICE void named_barrier_sync(int threads) {
  asm volatile("bar.sync %0, %1;" ::"n"(Id), "r"(threads) : "memory");
}

BARECUDA_DEVICE void named_barrier_sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/// Counts this warp among the `threads` of barrier `id`, and goes on without waiting.
BARECUDA_DEVICE void named_barrier_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

#if __CUDA_ARCH__ >= 900
/// True in one lane of the warp, all of which must call it.
BARECUDA_DEVICE bool elect_one_lane() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}
#endif

}  // namespace barecuda::device
