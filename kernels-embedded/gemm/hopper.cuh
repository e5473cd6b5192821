// The Hopper kernel: one thread feeds a ring of stages through TMA, and warpgroups multiply.
#pragma once

#include "hopper_core.cuh"
#include "hopper_fma.cuh"
#include "hopper_start.cuh"

namespace barecuda::gemm {

template <Mode M, int Columns>
BARECUDA_DEVICE void multiply_tiles(const Problem& p, const Pipeline& pipe, const TmaDescriptor& d_map,
                                    Ring<M, Columns> ring, int warp, char* shared) {
  constexpr Scalar type = scalar_of(M);
  const int threads = pipe.tile_rows / warpgroup_rows * warpgroup_threads;
  TileWalk tiles(p, pipe);
  HopperCore<M, Columns> core(pipe, shared, warp);
  Assignment work = tiles.work();
  prefetch_addends<type, Columns>(p, work, pipe.tile_rows, threads);
  start_block(p, pipe, work, ring, warp);

#pragma unroll 1
  for (;;) {
    core.start(p, pipe, work);
    if (pipe.is_persistent()) {
      tiles.advance();
      if (tiles.more()) prefetch_addends<type, Columns>(p, tiles.work(), pipe.tile_rows, threads);
    }
    core.multiply(ring, p, pipe, work.blocks);
    if (work.slot >= 0) {
      core.store_partial_sums(p, work);
    } else {
      // A CTA with one tile may reuse the stages for its output, once no warp reads them.
      if (!pipe.is_persistent()) named_barrier_sync<1>(threads);
      if (pipe.slabs == 0) {
        const SumTile<Columns> sums(shared);
        core.store(sums);
        sums.template finish<type>(p, work, pipe.tile_rows, threads);
        break;
      }
      core.store(p, pipe, d_map, work, shared);
    }
    if (!pipe.is_persistent() || !tiles.more()) break;
    work = tiles.work();
  }
  tma_store_wait<0>();
}

template <Mode M, int Columns>
BARECUDA_DEVICE void hopper_product(const Problem& p, const Pipeline& pipe, const TmaDescriptor& a_map,
                                    const TmaDescriptor& b_map, const TmaDescriptor& d_map) {
  // These keep two sets of sums, which outgrow an equal share of the registers.
  constexpr bool is_fma = M == Mode::fp32;
  constexpr bool move_registers = is_fma || (M == Mode::tf32x3 && Columns == 128);
  extern __shared__ __align__(1024) char shared[];
  const int warp = warp_uniform(threadIdx.x / warp_size);
  const int loading_warp = is_fma ? fma_warps : pipe.tile_rows / slab_rows;
  const int peers = pipe.cluster_rows * pipe.cluster_columns;

  Ring<M, Columns> ring(shared, p, pipe);
  if (warp == 0) ring.create_barriers(loading_warp * peers);
  if (warp == loading_warp && elect_one_lane()) {
    prefetch_descriptor(a_map);
    prefetch_descriptor(b_map);
    if (pipe.slabs != 0) prefetch_descriptor(d_map);
  }
  __syncthreads();
  if (peers > 1) cluster_sync_relaxed();

  if (warp >= loading_warp) {
    if constexpr (move_registers) shrink_registers<is_fma ? 24 : 56>();
    if (warp == loading_warp) {
      if (elect_one_lane()) load_tiles(p, pipe, a_map, b_map, ring);
    } else if constexpr (M == Mode::tf32x3) {
      split_tiles(p, pipe, ring, threadIdx.x - (loading_warp + 1) * warp_size);
    }
    return;
  }
  if constexpr (move_registers) grow_registers<is_fma ? 232 : 224>();
  if constexpr (is_fma) {
    multiply_fma_tiles(p, pipe, ring, warp, shared);
  } else {
    multiply_tiles(p, pipe, d_map, ring, warp, shared);
  }
}

}  // namespace barecuda::gemm

// clang-format off
#define BARECUDA_HOPPER_KERNEL(mode, columns)                                               \
  BARECUDA_DEPENDENT_ENTRY(mode##_hopper_##columns,                                                   \
                 hopper_threads(Mode::mode, hopper_max_warpgroups(Mode::mode, columns)),    \
                 Mode::mode == Mode::fp32 ? fma_blocks_per_sm : 1)(                           \
      const __grid_constant__ TmaDescriptor a, const __grid_constant__ TmaDescriptor b,             \
      const __grid_constant__ TmaDescriptor d, const __grid_constant__ Problem p,               \
      const __grid_constant__ Pipeline pipe) {                                              \
    hopper_product<Mode::mode, columns>(p, pipe, a, b, d);                                  \
  }
// clang-format on
