// Hopper's tensor copy engine, and the barriers on which its copies complete.
#pragma once

#include "ptx.cuh"

namespace barecuda::gemm {

struct alignas(64) TensorMap {
  std::uint64_t opaque[16];
};

BARECUDA_DEVICE bool elect_one_lane() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

/// Makes this thread's stores to shared memory visible to the tensor cores and the copy engine.
BARECUDA_DEVICE void publish_shared_stores() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

struct Barrier {
  uint32_t address;

  BARECUDA_DEVICE void create(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }

  BARECUDA_DEVICE void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  /// Predicated by hand, which keeps branches out of the main loops.
  BARECUDA_DEVICE void arrive_in_cluster_if(bool really) const {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0]; }" ::"r"(
            address),
        "r"(int{really})
        : "memory");
  }

  BARECUDA_DEVICE void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  BARECUDA_DEVICE bool has_passed(int parity) const {
    uint32_t passed;
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
        : "=r"(passed)
        : "r"(address), "r"(parity)
        : "memory");
    return passed != 0;
  }

  BARECUDA_DEVICE void wait(int parity) const {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra "
        "again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

BARECUDA_DEVICE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

BARECUDA_DEVICE void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Where a copy lands: at one address of this block or, given a mask of ranks, of several in the cluster.
struct Destination {
  uint32_t address;
  Barrier barrier;
  std::uint16_t blocks;
};

#define BARECUDA_TENSOR_LOAD(mode, multicast, extra)                                                  \
  asm volatile(                                                                                       \
      "cp.async.bulk.tensor.4d.shared::cluster.global" mode ".mbarrier::complete_tx::bytes" multicast \
      " [%0], [%1, {%3, %4, %5, %6}], [%2]" extra ";" ::"r"(to.address),                              \
      "l"(&map), "r"(to.barrier.address), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "h"(to.blocks), \
      "h"(static_cast<std::uint16_t>(tap.x)), "h"(static_cast<std::uint16_t>(tap.y))                  \
      : "memory")

BARECUDA_DEVICE void load_box(Destination to, const TensorMap& map, int4 at) {
  constexpr int2 tap{};
  if (to.blocks == 0) {
    BARECUDA_TENSOR_LOAD("", "", "");
  } else {
    BARECUDA_TENSOR_LOAD("", ".multicast::cluster", ", %7");
  }
}

/// Loads what one filter tap sees of consecutive output pixels, from `at` = (channel, x, y, image) on.
BARECUDA_DEVICE void load_pixels(Destination to, const TensorMap& map, int4 at, int2 tap) {
  if (to.blocks == 0) {
    BARECUDA_TENSOR_LOAD(".im2col", "", ", {%8, %9}");
  } else {
    BARECUDA_TENSOR_LOAD(".im2col", ".multicast::cluster", ", {%8, %9}, %7");
  }
}

#undef BARECUDA_TENSOR_LOAD

/// Copies shared memory to block `rank` of the cluster. `to` and `arrival` are named as in this block.
BARECUDA_DEVICE void send_to_block(int rank, uint32_t to, Barrier arrival, uint32_t from, int bytes) {
  asm volatile(
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          address_in_block(to, rank)),
      "r"(from), "r"(bytes), "r"(address_in_block(arrival.address, rank))
      : "memory");
}

BARECUDA_DEVICE void store_box(const TensorMap& map, int4 at, uint32_t from) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%2, %3, %4, %5}], [%1];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(from), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w)
      : "memory");
}

/// Waits until all but the last `kPending` of this thread's stores have read their shared memory.
template <int kPending>
BARECUDA_DEVICE void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace barecuda::gemm
