// Barriers in shared memory, on which threads and TMA copies arrive. They need sm_90.
#pragma once

#include <barecuda/device/memory.cuh>

namespace barecuda::device {

/// Eight aligned bytes of shared memory. A phase ends when all its arrivals and expected bytes have come, and
/// the next begins at once. Phases are told apart by their parity, which is 0 for the first.
struct Mbarrier {
  uint32_t address;  ///< Where the barrier lies, as `shared_address` gives it.

  /// Sets how many arrivals end each phase. One thread calls it. `fence_mbarrier_init` and a barrier for the
  /// block must follow before any use.
  BARECUDA_DEVICE void init(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }

  /// Counts one arrival in the current phase, and does not wait.
  BARECUDA_DEVICE void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  /// Arrives if `really` is true. The address may be another block's, from `address_in_block`. The
  /// instruction is predicated, which keeps branches out of main loops.
  BARECUDA_DEVICE void arrive_in_cluster_if(bool really) const {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0]; }" ::"r"(
            address),
        "r"(int{really})
        : "memory");
  }

  /// Arrives, and keeps the phase open until copies of `bytes` in all have completed on it.
  BARECUDA_DEVICE void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  /// Whether the phase of that parity has ended. On a new barrier, parity 1 counts as ended.
  BARECUDA_DEVICE bool has_passed(int parity) const {
    uint32_t passed;
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
        : "=r"(passed)
        : "r"(address), "r"(parity)
        : "memory");
    return passed != 0;
  }

  /// Waits until `has_passed(parity)`.
  BARECUDA_DEVICE void wait(int parity) const {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra "
        "again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

/// Makes the barriers that this thread has initialised visible to TMA and to the cluster.
BARECUDA_DEVICE void fence_mbarrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

}  // namespace barecuda::device
