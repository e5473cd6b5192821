// Copies of whole boxes of a tensor with four axes by the Tensor Memory Accelerator. They need sm_90.
// One thread starts a copy. Coordinates run from the view's last axis to its first.
#pragma once

#include <barecuda/device/mbarrier.cuh>

namespace barecuda::device {

/// What a kernel receives for the host's `TensorMap`. Take it as a `const __grid_constant__` parameter.
struct alignas(64) TmaDescriptor {
  uint64_t opaque[16];  ///< The driver's encoding, which only TMA reads.
};

/// Makes this thread's stores to shared memory visible to TMA and `wgmma`. A barrier must follow it.
BARECUDA_DEVICE void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Starts loading the descriptor itself into the cache, so that the first copy does not wait for it.
BARECUDA_DEVICE void prefetch_descriptor(const TmaDescriptor& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Where a load lands, and the barrier on which its bytes complete.
struct TmaDestination {
  /// The shared-memory address. It is a multiple of 128, and of eight rows if the box is swizzled.
  uint32_t address;
  Mbarrier barrier;     ///< Tell it the box's size with `Mbarrier::arrive_expecting`.
  uint16_t blocks = 0;  ///< Unless it is 0, a mask of the cluster's ranks that each receive the box.
};

#define BARECUDA_TMA_LOAD(mode, multicast, extra)                                                    \
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global" mode                                 \
               ".mbarrier::complete_tx::bytes" multicast " [%0], [%1, {%3, %4, %5, %6}], [%2]" extra \
               ";" ::"r"(to.address),                                                                \
               "l"(&map), "r"(to.barrier.address), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w),       \
               "h"(to.blocks), "h"(static_cast<uint16_t>(tap.x)), "h"(static_cast<uint16_t>(tap.y))  \
               : "memory")

/// Loads the box that starts at `at`. What lies outside the tensor arrives as zeros, and counts as bytes.
BARECUDA_DEVICE void tma_load(TmaDestination to, const TmaDescriptor& map, int4 at) {
  constexpr int2 tap{};
  if (to.blocks == 0) {
    BARECUDA_TMA_LOAD("", "", "");
  } else {
    BARECUDA_TMA_LOAD("", ".multicast::cluster", ", %7");
  }
}

/// Loads what one filter tap sees of consecutive output pixels, from `at` = (channel, x, y, image) on.
BARECUDA_DEVICE void tma_load_im2col(TmaDestination to, const TmaDescriptor& map, int4 at, int2 tap) {
  if (to.blocks == 0) {
    BARECUDA_TMA_LOAD(".im2col", "", ", {%8, %9}");
  } else {
    BARECUDA_TMA_LOAD(".im2col", ".multicast::cluster", ", {%8, %9}, %7");
  }
}

#undef BARECUDA_TMA_LOAD

/// Starts loading the box at `at` into L2.
BARECUDA_DEVICE void tma_prefetch(const TmaDescriptor& map, int4 at) {
  asm volatile("cp.async.bulk.prefetch.tensor.4d.L2.global [%0, {%1, %2, %3, %4}];" ::"l"(&map), "r"(at.x),
               "r"(at.y), "r"(at.z), "r"(at.w)
               : "memory");
}

/// Stores a box from shared memory, as a group of its own. What lies outside the tensor is dropped.
BARECUDA_DEVICE void tma_store(const TmaDescriptor& map, int4 at, uint32_t from) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%2, %3, %4, %5}], [%1];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(from), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w)
      : "memory");
}

/// Waits until all but the last `Pending` of this thread's stores have read their shared memory.
template <int Pending>
BARECUDA_DEVICE void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

}  // namespace barecuda::device
