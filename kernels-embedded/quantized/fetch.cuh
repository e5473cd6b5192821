// The two ways to bring a tile into shared memory.
#pragma once

#include <barecuda/device/cp_async.cuh>
#include <barecuda/device/mbarrier.cuh>

#include "arguments.hpp"

namespace barecuda::frame::quantized {

using namespace device;

BARECUDA_DEVICE const char* tile_in(const Strip& strip, uint32_t tile) {
  return strip.tiles + uint64_t{tile} * uint32_t(strip.tile_bytes);
}

/// The whole warp starts the copy, as part of its next group of `cp.async`.
BARECUDA_DEVICE void fetch_tile(char* slot, const Strip& strip, uint32_t tile) {
  constexpr int round_bytes = warp_size * vector_bytes;
  constexpr int rounds = (most_tile_bytes + round_bytes - 1) / round_bytes;
  const int first = lane_index() * vector_bytes;
  const char* from = tile_in(strip, tile) + first;
  const auto each_round = [&](auto visit) {
#pragma unroll
    for (int at = 0; at < rounds * round_bytes; at += round_bytes) {
      if (at < least_tile_bytes || first + at < strip.tile_bytes) visit(at);
    }
  };
  AsyncCopy<vector_bytes> copies[rounds];
  each_round([&](int at) { copies[at / round_bytes].start(slot + first + at, from + at, true); });
  each_round([&](int at) { copies[at / round_bytes].finish(slot + first + at); });
}

/// One thread starts the copy, whose bytes complete on `arrival`. It needs sm_90. It goes through TMA and
/// not L1, where loads return in order, and x would have to wait behind the weights.
BARECUDA_DEVICE void fetch_tile_in_bulk(uint32_t slot, Mbarrier arrival, const Strip& strip, uint32_t tile) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(slot),
      "l"(tile_in(strip, tile)), "r"(strip.tile_bytes), "r"(arrival.address)
      : "memory");
}

}  // namespace barecuda::frame::quantized
