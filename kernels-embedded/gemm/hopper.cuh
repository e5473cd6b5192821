// The Hopper kernel: one thread feeds a ring of stages through the copy engine, and warpgroups multiply.
#pragma once

#include "hopper_core.cuh"
#include "hopper_fma.cuh"
#include "hopper_start.cuh"

namespace barecuda::gemm {

template <Mode kMode, int kColumns>
BARECUDA_DEVICE void multiply_tiles(const Problem& p, const Pipeline& pipe, const TensorMap& d_map,
                                    Ring<kMode, kColumns> ring, int warp, char* shared) {
  constexpr Scalar kType = scalar_of(kMode);
  const int threads = pipe.tile_rows / kWarpgroupRows * kWarpgroupThreads;
  TileWalk<kColumns> tiles(p, pipe);
  HopperCore<kMode, kColumns> core(pipe, shared, warp);
  Assignment work = tiles.work();
  prefetch_addends<kType, kColumns>(p, work, pipe.tile_rows, threads);
  start_block(p, pipe, work, ring, warp);

#pragma unroll 1
  for (;;) {
    if (pipe.slabs == 0) {
      core.clear();
    } else {
      core.start_from_addends(p, work);
    }
    tiles.advance();
    if (tiles.more()) prefetch_addends<kType, kColumns>(p, tiles.work(), pipe.tile_rows, threads);
    core.multiply(ring, pipe, work.blocks);
    // A block with one tile may reuse the stages for its output, once no warp reads them.
    if (pipe.slab_offset == 0) sync_threads(threads);
    if (pipe.slabs == 0) {
      const SumTile<kColumns> sums(shared);
      core.store(sums);
      sums.template finish<kType>(p, work, pipe.tile_rows, threads);
      break;
    }
    core.store(p, pipe, d_map, work, shared);
    if (!tiles.more()) break;
    work = tiles.work();
  }
  wait_for_stores<0>();
}

template <Mode kMode, int kColumns>
BARECUDA_DEVICE void hopper_product(const Problem& p, const Pipeline& pipe, const TensorMap& a_map,
                                    const TensorMap& b_map, const TensorMap& d_map) {
  // These keep two sets of sums, which outgrow an equal share of the registers.
  constexpr bool kFma = kMode == Mode::fp32;
  constexpr bool kMoveRegisters = kFma || (kMode == Mode::tf32x3 && kColumns == 128);
  extern __shared__ __align__(1024) char shared[];
  const int warp = __shfl_sync(~0U, threadIdx.x / kWarpSize, 0);
  const int loading_warp = kFma ? kFmaWarps : pipe.tile_rows / kSlabRows;
  const int peers = pipe.cluster_rows * pipe.cluster_columns;

  Ring<kMode, kColumns> ring(shared, p, pipe);
  if (warp == 0) ring.create_barriers(loading_warp * peers);
  if (warp == loading_warp && elect_one_lane()) {
    prefetch_map(a_map);
    prefetch_map(b_map);
    if (pipe.slabs != 0) prefetch_map(d_map);
  }
  __syncthreads();
  if (peers > 1) meet_cluster();

  if (warp >= loading_warp) {
    if constexpr (kMoveRegisters) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kFma ? 24 : 56));
    if (warp == loading_warp) {
      if (elect_one_lane()) load_tiles(p, pipe, a_map, b_map, ring);
    } else if constexpr (kMode == Mode::tf32x3) {
      split_tiles(p, pipe, ring, threadIdx.x - (loading_warp + 1) * kWarpSize);
    }
    return;
  }
  if constexpr (kMoveRegisters) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kFma ? 232 : 224));
  if constexpr (kFma) {
    multiply_fma_tiles(p, pipe, ring, warp, shared);
  } else {
    multiply_tiles(p, pipe, d_map, ring, warp, shared);
  }
}

}  // namespace barecuda::gemm

// clang-format off
#define BARECUDA_HOPPER_KERNEL(mode, columns)                                               \
  BARECUDA_ENTRY(mode##_hopper_##columns,                                                   \
                 hopper_threads(Mode::mode, hopper_max_warpgroups(Mode::mode, columns)),    \
                 Mode::mode == Mode::fp32 ? kFmaBlocksPerSm : 1)(                           \
      const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,             \
      const __grid_constant__ TensorMap d, const __grid_constant__ Problem p,               \
      const __grid_constant__ Pipeline pipe) {                                              \
    hopper_product<Mode::mode, columns>(p, pipe, a, b, d);                                  \
  }
// clang-format on
