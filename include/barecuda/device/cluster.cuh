// Thread-block clusters and their distributed shared memory. They need sm_90.
#pragma once

#include <barecuda/device/mbarrier.cuh>

namespace barecuda::device {

/// A barrier for the cluster's live threads, after which each sees the others' stores.
BARECUDA_DEVICE void cluster_sync() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/// A barrier for the cluster's live threads that does not wait for their stores.
BARECUDA_DEVICE void cluster_sync_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

/// Translates a shared-memory `address` of this block to the same place in block `rank` of the cluster. That
/// block must be running.
BARECUDA_DEVICE uint32_t address_in_block(uint32_t address, int rank) {
  uint32_t mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(rank));
  return mapped;
}

/// Starts copying `bytes` of shared memory, a multiple of 16, to block `rank`. `to` and `arrival` are given
/// as addresses in this block, and mean the same places in that one. This block must live until the copy has
/// completed on `arrival`.
BARECUDA_DEVICE void send_to_block(int rank, uint32_t to, Mbarrier arrival, uint32_t from, int bytes) {
  asm volatile(
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          address_in_block(to, rank)),
      "r"(from), "r"(bytes), "r"(address_in_block(arrival.address, rank))
      : "memory");
}

}  // namespace barecuda::device
