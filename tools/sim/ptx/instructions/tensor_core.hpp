#pragma once

#include "sim/ptx/decoder.hpp"

namespace barecuda::sim::ptx {

/// Where the registers of each matrix start among an operation's values.
inline constexpr std::size_t mma_d = 0, mma_a = 4, mma_b = 8, mma_c = 10;

/// One `mma.sync.m16n8kK`. C and D have one element in each register: FP32 or S32.
struct Product {
  Type a{};
  Type b{};
  u32 k = 0;
  bool half_sums = false;  ///< C came from FP16, and D will be rounded to it.
  bool saturate = false;
  decltype(Operation::values) values{};
};

void emit_tensor_core_product(Decoder& d, const Product& product);

/// For instructions that all 32 lanes execute together. False if some have yet to arrive.
inline bool whole_warp_present(Warp& warp, Mask active) {
  if (!warp.converge(all_lanes)) return false;
  if (active != all_lanes)
    throw Fault{first_lane(~active), "it misses an instruction that needs its whole warp"};
  return true;
}

}  // namespace barecuda::sim::ptx
