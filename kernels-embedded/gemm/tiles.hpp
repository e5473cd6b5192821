// The threads and shared memory that each kernel needs, for the kernels and for the host that launches them.
#pragma once

#include "problem.hpp"

namespace barecuda::gemm {

inline constexpr int sum_padding = 4;

/// Where a cluster splits k, the tile is followed by a barrier and by this block's share of every other's.
BARECUDA_HOST_DEVICE constexpr int sum_tile_bytes(int rows, int columns, int splits = 1) {
  const int received = (splits - 1) * ((rows + splits - 1) / splits);
  return (rows + received) * (columns + sum_padding) * 4 + (splits == 1 ? 0 : vector_bytes);
}

inline constexpr int tiled_threads = 128;
inline constexpr int max_tiled_stages = 4;
inline constexpr int transpose_padding = 4;
inline constexpr int window_entry_bytes = 16;

BARECUDA_HOST_DEVICE constexpr int tiled_stage_bytes(Mode mode, int rows, int columns) {
  return (rows + columns + (mode == Mode::fp32 ? transpose_padding : 0)) * k_block_bytes;
}

/// How many blocks the registers of one SM must hold.
BARECUDA_HOST_DEVICE constexpr int tiled_blocks_per_sm(int rows, int columns) {
  if (rows * columns >= 128 * 128) return 2;
  return rows * columns >= 128 * 64 ? 3 : 4;
}

/// How a pipelined kernel reads B.
enum class Weights : int { k_major, n_major, gated };

inline constexpr int max_pipelined_stages = 4;
inline constexpr int row_entry_bytes = 8;
/// A row's entry has a bit for each line and each column of the filter, and one that is never set.
inline constexpr int max_filter_sides = 31;

/// A pipelined kernel's tile, and each warp's part of it.
struct PipelinedTile {
  int rows;
  int columns;

  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int warp_rows() const {
    return rows >= 128 && columns >= 64 ? 64 : 32;
  }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int warp_columns() const {
    if (columns % 48 == 0) return 48;
    return columns >= 128 || rows == 256 ? 64 : 32;
  }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int threads() const {
    return 32 * (rows / warp_rows()) * (columns / warp_columns());
  }
  /// How many CTAs the registers of one SM must hold.
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int ctas_per_sm(Mode mode) const {
    const int sums = warp_rows() * warp_columns() / 32;
    if (sums > 64 || (sums == 64 && mode == Mode::tf32x3)) return 256 / threads();
    return (sums == 64 || mode == Mode::tf32x3 || threads() < 128 ? 384 : 512) / threads();
  }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int stage_bytes() const {
    return (rows + columns) * k_block_bytes;
  }
};

inline constexpr int warpgroup_threads = 128;
inline constexpr int warpgroup_rows = 64;
inline constexpr int max_hopper_stages = 16;
inline constexpr int hopper_barrier_bytes = (3 * max_hopper_stages + 1) * 8;
inline constexpr int slab_rows = 16;

/// In plain FP32 each of four warps sums this many elements, so the warps of a smaller tile divide its k.
inline constexpr int fma_warps = 4;
inline constexpr int fma_warp_sums = 32 * 64;
inline constexpr int fma_blocks_per_sm = 2;

BARECUDA_HOST_DEVICE constexpr int fma_sum_bytes(int columns) {
  return sum_tile_bytes(fma_warps * fma_warp_sums / columns, columns);
}

/// The most warpgroups that may multiply, which sets the registers that each thread gets.
BARECUDA_HOST_DEVICE constexpr int hopper_max_warpgroups(Mode mode, int columns) {
  if (mode != Mode::tf32x3) return columns <= 128 ? 4 : columns <= 192 ? 3 : 2;
  if (columns <= 32) return 4;
  return columns <= 64 ? 3 : 2;
}

/// After the warpgroups that multiply comes one warp that loads and, for tf32x3, three that split B.
/// Registers move only between whole warpgroups, so FP32 has three idle warps there.
BARECUDA_HOST_DEVICE constexpr int hopper_threads(Mode mode, int warpgroups) {
  if (mode == Mode::fp32) return 2 * warpgroup_threads;
  return warpgroups * warpgroup_threads + (mode == Mode::tf32x3 ? warpgroup_threads : 32);
}

BARECUDA_HOST_DEVICE constexpr int hopper_stage_bytes(Mode mode, int rows, int columns) {
  return (rows + (mode == Mode::tf32x3 ? 2 : 1) * columns) * k_block_bytes;
}

/// A B that is stored k x n lies in shared memory as square panels of 16-bit elements.
inline constexpr int panel_columns = 64;

BARECUDA_HOST_DEVICE constexpr bool takes_n_major(Mode mode, int columns) {
  return scalar_of(mode) != Scalar::f32 && columns % panel_columns == 0;
}

/// A Hopper kernel can gate if each half of its columns fills whole slabs.
BARECUDA_HOST_DEVICE constexpr bool has_gate(Mode mode, int columns) {
  return scalar_of(mode) != Scalar::f32 && columns % 128 == 0;
}

/// A warp hands its output to TMA in slabs of 16 rows and this many bytes.
BARECUDA_HOST_DEVICE constexpr int slab_row_bytes(Mode mode, int columns) {
  return columns * bytes_of(scalar_of(mode)) % 128 == 0 ? 128 : 64;
}

inline constexpr int gemv_threads = 256;
inline constexpr int gemv_columns = 2;  ///< For each warp.

/// Few enough to leave registers for all the loads of a round, which the compiler would otherwise serialise.
BARECUDA_HOST_DEVICE constexpr int gemv_blocks_per_sm(int rows) { return rows == 1 ? 3 : 2; }

inline constexpr int depthwise_threads = 128;
inline constexpr int depthwise_rows = 64;
inline constexpr int depthwise_columns = 32;

inline constexpr int elementwise_threads = 256;

}  // namespace barecuda::gemm
