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

template <Mode M, int Rows, int Columns>
BARECUDA_DEVICE void tiled_segment(const Problem& p, const Assignment& work) {
  constexpr Scalar type = scalar_of(M);
  constexpr int block_depth = k_block_bytes / bytes_of(type);
  constexpr int stage_bytes = tiled_stage_bytes(M, Rows, Columns);
  using Core = std::conditional_t<M == Mode::fp32, FmaCore<Rows, Columns>, MmaCore<M, Rows, Columns>>;
  using TileA = RowMajorTile<bytes_of(type)>;
  extern __shared__ __align__(1024) char shared[];

  // Turing's copies do not run ahead. It has one stage, which leaves room for a second CTA to multiply
  // meanwhile.
  const int stages = has_async_copies ? p.schedule.stages : 1;
  const bool copies_columns = M == Mode::fp32 && p.b.access == Access::column_vectors;
  const MatrixSource<type> a(p.a, work.batch, work.row, p.m);
  const MatrixSource<type> b(p.b, work.batch, work.column, p.n);
  const ImageSource<type> image(p, shared + stages * stage_bytes);
  if (p.window.enabled) {
    for (int row = threadIdx.x; row < Rows; row += tiled_threads) image.locate(work.batch, work.row, row);
    __syncthreads();
  }
  // The weights seldom come from the kernel before, so their first blocks can travel while it finishes.
  for (int i = threadIdx.x; i < Columns * max_tiled_stages; i += tiled_threads) {
    const int k = (work.first_block + i % max_tiled_stages) * block_depth;
    const Element line = b.walk(i / max_tiled_stages, 1, k, k < p.k && work.row == 0)(0);
    if (line.real) prefetch_to_l2(line.address);
  }
  prefetch_addends<type, Columns>(p, work, Rows, tiled_threads);
  wait_for_earlier_kernels();
  let_next_kernel_start();

  // The first rounds only load. Later ones refill the stage that the round before them multiplied.
  Core core;
  int stage = 0;
#pragma unroll 1
  for (int round = 1 - stages; round < work.blocks; ++round) {
    if (round >= 0) {
      wait_for_copies(stages - 2);
      __syncthreads();
    }
    if (const int ahead = round + stages - 1; ahead < work.blocks) {
      char* tile = shared + stage * stage_bytes;
      char* b_tile = tile + Rows * k_block_bytes;
      const int k = (work.first_block + ahead) * block_depth;
      if (p.window.enabled) {
        load_tile<type, Rows, TileA>(tile, image, p.a.access, k, p.k);
      } else {
        load_tile<type, Rows, TileA>(tile, a, p.a.access, k, p.k);
      }
      if (!copies_columns) {
        load_tile<type, Columns, typename Core::TileB>(b_tile, b, p.b.access, k, p.k);
      } else if constexpr (M == Mode::fp32) {
        load_columns<Columns>(b_tile, b, k, p.k);
      }
    }
    cp_async_commit();
    if (!has_async_copies) __syncthreads();
    stage = stage + 1 == stages ? 0 : stage + 1;
    if (round >= 0) {
      const char* tile = shared + stage * stage_bytes;
      core.multiply(tile, tile + Rows * k_block_bytes);
    }
  }

  const SumTile<Columns> sums(shared);
  sums.template fill_and_finish<type>(p, work, Rows, tiled_threads, [&] {
    __syncthreads();
    if constexpr (M == Mode::fp32) {
      core.store(sums, !copies_columns);
    } else {
      core.store(sums);
    }
  });
}

template <Mode M, int Rows, int Columns>
BARECUDA_DEVICE void tiled_product(const Problem& p) {
  for_each_segment(p.schedule, Rows, Columns,
                   [&](const Assignment& work) { tiled_segment<M, Rows, Columns>(p, work); });
}

}  // namespace barecuda::gemm

// clang-format off
#define BARECUDA_TILED_KERNEL(mode, rows, columns)                                                    \
  BARECUDA_DEPENDENT_ENTRY(mode##_tiled_##rows##x##columns, tiled_threads, tiled_blocks_per_sm(rows, columns))( \
      const __grid_constant__ Problem p) {                                                            \
    tiled_product<Mode::mode, rows, columns>(p);                                                      \
  }
// clang-format on
