// What every device header needs: the function qualifier, and a thread's place among the warps.
#pragma once

#include <cstdint>

/// Marks a device function that is always inlined.
#define BARECUDA_DEVICE __device__ __forceinline__

namespace barecuda::device {

using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

inline constexpr int warp_size = 32;        ///< The threads of a warp, as a constant expression.
inline constexpr uint32_t all_lanes = ~0U;  ///< The mask that names a whole warp to `__shfl_sync`.

/// This thread's place in its warp, from 0 to 31. The block must be one-dimensional.
BARECUDA_DEVICE int lane_index() { return threadIdx.x % warp_size; }
/// This warp's place in its block. The block must be one-dimensional.
BARECUDA_DEVICE int warp_index() { return threadIdx.x / warp_size; }

/// Lane 0's value, for the whole warp. The assembler then knows that branches on it do not diverge.
template <class T>
BARECUDA_DEVICE T warp_uniform(T value) {
  return __shfl_sync(all_lanes, value, 0);
}

/// Returns `value` through a shuffle, which the assembler cannot recompute. It then stays in a register, and
/// is not worked out again in every round of a loop. The whole warp must call it.
template <class T>
BARECUDA_DEVICE T keep_in_register(T value) {
  return __shfl_xor_sync(all_lanes, value, 0);
}

/// Waits until `threads` threads, in whole warps, have reached barrier `Id`. Barriers are numbered 0 to 15,
/// and `__syncthreads` uses barrier 0.
template <int Id>
BARECUDA_DEVICE void named_barrier_sync(int threads) {
  asm volatile("bar.sync %0, %1;" ::"n"(Id), "r"(threads) : "memory");
}

/// The same wait, for a barrier whose number is known only at run time.
BARECUDA_DEVICE void named_barrier_sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/// Counts this warp among the `threads` of barrier `id`, and goes on without waiting.
BARECUDA_DEVICE void named_barrier_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

#if __CUDA_ARCH__ >= 900
/// Returns true in one lane of the warp. The whole warp must call it, and it needs sm_90.
BARECUDA_DEVICE bool elect_one_lane() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}
#endif

}  // namespace barecuda::device
