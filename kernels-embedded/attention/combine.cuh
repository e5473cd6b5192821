// The kernel that follows a split of the keys, and merges the splits' results in a fixed order.
#pragma once

#include "softmax.cuh"

namespace barecuda::attention {

/// A thread has all its loads in flight at once, since one trip to L2 is most of this kernel's time.
template <class T>
BARECUDA_DEVICE void combine(const Combination& c) {
  const int thread = blockIdx.x * combine_threads + threadIdx.x;
  const int lanes = 1 << c.lane_bits;
  const int lane = thread & (lanes - 1);
  const Division quad = c.row_quads.divide(min(thread >> c.lane_bits, c.quads - 1));
  const Division token = c.queries.divide(quad.quotient);
  const Division head = c.heads.divide(token.quotient);
  const auto across_lanes = [&](auto value, auto merge) {
#pragma unroll 1
    for (int mask = 1; mask < lanes; mask *= 2) value = merge(value, shuffle_xor(value, mask));
    return value;
  };
  let_next_kernel_start();
  wait_for_earlier_kernels();

  Normalizer states[combine_lane_splits];
  float4 outputs[combine_lane_splits];
  float shift = -FLT_MAX;
#pragma unroll
  for (int i = 0; i < combine_lane_splits; ++i) {
    const int64_t index = int64_t{quad.quotient} * c.splits + min(lane + i * lanes, c.splits - 1);
    states[i] = load_global<Normalizer>(c.partials.normalizers + index);
    outputs[i] = load_global<float4>(c.partials.outputs + 4 * (index * c.row_quads.value + quad.remainder));
    shift = fmaxf(shift, states[i].shift);
  }
  shift = across_lanes(shift, Max{});

  struct Totals {
    float values[5];  ///< Four columns, then the sum of the weights.
  } totals{};
#pragma unroll
  for (int i = 0; i < combine_lane_splits; ++i) {
    if (lane + i * lanes >= c.splits) continue;
    const float weight = fast_exp2(states[i].shift - shift);
    const float values[] = {outputs[i].x, outputs[i].y, outputs[i].z, outputs[i].w, states[i].sum};
#pragma unroll
    for (int e = 0; e < 5; ++e) totals.values[e] = fmaf(weight, values[e], totals.values[e]);
  }
  totals = across_lanes(totals, [](Totals a, const Totals& b) {
#pragma unroll
    for (int e = 0; e < 5; ++e) a.values[e] += b.values[e];
    return a;
  });

  if (lane != 0 || thread >> c.lane_bits >= c.quads) return;
#pragma unroll
  for (int e = 0; e < 4; ++e) totals.values[e] *= inverse_of(totals.values[4]);
  T* row = static_cast<T*>(c.out.data) + c.out.strides.offset(head.quotient, head.remainder, token.remainder);
  Vector<T, 4>::pack(totals.values).store(row + 4 * quad.remainder);
}

}  // namespace barecuda::attention
