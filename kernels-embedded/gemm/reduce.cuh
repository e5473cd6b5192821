// The second kernel of a product whose tiles were shared out between CTAs.
#pragma once

#include "epilogue.cuh"

namespace barecuda::gemm {

/// Adds up the slots of each shared tile, and finishes it. Each team of threads adds its slots in order, and
/// the first team then adds the others' totals in order, so the bits never vary.
template <Scalar Type>
BARECUDA_DEVICE void reduce(const Problem& p, const Reduction& plan) {
  constexpr int in_flight = 8;
  __shared__ float4 totals[elementwise_threads];
  const Sharing& sharing = p.schedule.sharing;
  const int teams = plan.cta_items.divide(elementwise_threads).quotient;
  const Division thread = plan.cta_items.divide(threadIdx.x);
  const int index = blockIdx.x * plan.cta_items.value + thread.remainder;
  const Division item = plan.slot_items.divide(index);
  const Division place = plan.row_items.divide(item.remainder);
  const Tile tile = p.schedule.tile(sharing.first_tile + item.quotient);
  const int row = tile.row * plan.tile_rows + place.quotient;
  const int column = 4 * (tile.column * plan.row_items.value + place.remainder);
  const bool inside = index < plan.items && row < p.m && column < p.n;
  const int last = inside ? sharing.slot(item.quotient, p.schedule.k_blocks - 1) : -1;
  const float4* partials = reinterpret_cast<const float4*>(p.partials) + item.remainder;
  wait_for_earlier_kernels();
  let_next_kernel_start();

  // The bias and C are asked for first, since they may come from memory while the slots come from L2.
  const bool writes = inside && thread.quotient == 0;
  const QuadWriter<Type> writer(p, tile.batch, column, writes);
  const float4 c = writes ? writer.read(row) : float4{};
  float4 total{};
#pragma unroll 1
  for (int slot = sharing.slot(item.quotient, 0) + thread.quotient; slot <= last; slot += in_flight * teams) {
    float4 parts[in_flight] = {};
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (slot + i * teams <= last)
        parts[i] = load_global<float4>(partials + (slot + i * teams) * plan.slot_items.value);
    }
#pragma unroll
    for (const float4& part : parts) total = total + part;
  }
  if (teams > 1) {
    totals[threadIdx.x] = total;
    __syncthreads();
  }
  if (!writes) return;
#pragma unroll 4
  for (int team = 1; team < teams; ++team) total = total + totals[team * plan.cta_items.value + threadIdx.x];
  writer.write(row, total, c);
}

}  // namespace barecuda::gemm
