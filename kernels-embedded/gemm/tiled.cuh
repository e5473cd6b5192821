// The tiled kernel, which every tier has and which takes any layout: all threads load, then all multiply.
#pragma once

#include <type_traits>

#include "fma_core.cuh"
#include "mma_core.cuh"

namespace barecuda::gemm {

/// Waits until at most `pending` (0 to 2) of this thread's groups of copies are in flight.
BARECUDA_DEVICE void wait_for_copies(int pending) {
  if (pending == 0) cp_async_wait<0>();
  if (pending == 1) cp_async_wait<1>();
  cp_async_wait<2>();
}

template <Mode kMode, int kRows, int kColumns>
BARECUDA_DEVICE void tiled_product(const Problem& p) {
  constexpr Scalar kType = scalar_of(kMode);
  constexpr int kBlock = kBlockBytes / bytes_of(kType);
  constexpr int kStageBytes = tiled_stage_bytes(kMode, kRows, kColumns);
  using Core =
      std::conditional_t<kMode == Mode::fp32, FmaCore<kRows, kColumns>, MmaCore<kMode, kRows, kColumns>>;
  using LayoutA = RowMajorTile<bytes_of(kType)>;
  extern __shared__ __align__(1024) char shared[];

  const Schedule& schedule = p.schedule;
  const Division block = schedule.splits.divide(blockIdx.x);
  const Assignment work = assign(schedule, schedule.tile(block.quotient), kRows, kColumns, block.remainder);
  const MatrixSource<kType> a(p.a, work.batch, work.row, p.m);
  const MatrixSource<kType> b(p.b, work.batch, work.column, p.n);
  const ImageSource<kType> image(p, shared + schedule.stages * kStageBytes);
  if (p.window.enabled) {
    for (int row = threadIdx.x; row < kRows; row += kTiledThreads) image.locate(work.batch, work.row, row);
    __syncthreads();
  }
  // The weights seldom come from the kernel before, so their first blocks can travel while it finishes.
  for (int i = threadIdx.x; i < kColumns * kMaxTiledStages; i += kTiledThreads) {
    const int k = (work.first_block + i % kMaxTiledStages) * kBlock;
    const Element line = b.walk(i / kMaxTiledStages, 1, k, k < p.k && work.row == 0)(0);
    if (line.real) prefetch_to_l2(line.address);
  }
  wait_for_earlier_kernels();
  let_next_kernel_start();
  prefetch_addends<kType, kColumns>(p, work, kRows, kTiledThreads);

  // The first rounds only load. Later ones refill the stage that the round before them multiplied.
  Core core;
  int stage = 0;
#pragma unroll 1
  for (int round = 1 - schedule.stages; round < work.blocks; ++round) {
    if (round >= 0) {
      wait_for_copies(schedule.stages - 2);
      __syncthreads();
    }
    if (const int ahead = round + schedule.stages - 1; ahead < work.blocks) {
      char* tile = shared + stage * kStageBytes;
      const int k = (work.first_block + ahead) * kBlock;
      if (p.window.enabled) {
        load_tile<kType, kRows, LayoutA>(tile, image, p.a.access, k, p.k);
      } else {
        load_tile<kType, kRows, LayoutA>(tile, a, p.a.access, k, p.k);
      }
      load_tile<kType, kColumns, typename Core::LayoutB>(tile + kRows * kBlockBytes, b, p.b.access, k, p.k);
    }
    cp_async_commit();
    stage = stage + 1 == schedule.stages ? 0 : stage + 1;
    if (round >= 0) {
      const char* tile = shared + stage * kStageBytes;
      core.multiply(tile, tile + kRows * kBlockBytes);
    }
  }

  const SumTile<kColumns> sums(shared);
  __syncthreads();
  core.store(sums);
  sums.template finish<kType>(p, work, kRows, kTiledThreads);
}

}  // namespace barecuda::gemm

// clang-format off
#define BARECUDA_TILED_KERNEL(mode, rows, columns)                                                    \
  BARECUDA_DEPENDENT_ENTRY(mode##_tiled_##rows##x##columns, kTiledThreads, tiled_blocks_per_sm(rows, columns))( \
      const __grid_constant__ Problem p) {                                                            \
    tiled_product<Mode::mode, rows, columns>(p);                                                      \
  }
// clang-format on
