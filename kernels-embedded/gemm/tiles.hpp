// The threads and shared memory that each kernel needs, for the kernels and for the host that launches them.
#pragma once

#include "problem.hpp"

namespace barecuda::gemm {

inline constexpr int kSumPadding = 4;

/// Where a cluster splits k, the tile is followed by a barrier and by this block's share of every other's.
BARECUDA_HOST_DEVICE constexpr int sum_tile_bytes(int rows, int columns, int splits = 1) {
  const int received = (splits - 1) * ((rows + splits - 1) / splits);
  return (rows + received) * (columns + kSumPadding) * 4 + (splits == 1 ? 0 : kVectorBytes);
}

inline constexpr int kTiledThreads = 128;
inline constexpr int kMaxTiledStages = 4;
inline constexpr int kTransposePadding = 4;
inline constexpr int kWindowEntryBytes = 16;

BARECUDA_HOST_DEVICE constexpr int tiled_stage_bytes(Mode mode, int rows, int columns) {
  return (rows + columns + (mode == Mode::fp32 ? kTransposePadding : 0)) * kBlockBytes;
}

/// How many blocks the registers of one SM must hold.
BARECUDA_HOST_DEVICE constexpr int tiled_blocks_per_sm(int rows, int columns) {
  if (rows * columns >= 128 * 128) return 2;
  return rows * columns >= 128 * 64 ? 3 : 4;
}

inline constexpr int kWarpgroupThreads = 128;
inline constexpr int kWarpgroupRows = 64;
inline constexpr int kMaxHopperStages = 16;
inline constexpr int kHopperBarrierBytes = (3 * kMaxHopperStages + 1) * 8;
inline constexpr int kSlabRows = 16;

/// In plain FP32 each of four warps sums this many elements, so the warps of a smaller tile divide its k.
inline constexpr int kFmaWarps = 4;
inline constexpr int kFmaWarpSums = 32 * 64;
inline constexpr int kFmaBlocksPerSm = 2;

BARECUDA_HOST_DEVICE constexpr int fma_sum_bytes(int columns) {
  return sum_tile_bytes(kFmaWarps * kFmaWarpSums / columns, columns);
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
  if (mode == Mode::fp32) return 2 * kWarpgroupThreads;
  return warpgroups * kWarpgroupThreads + (mode == Mode::tf32x3 ? kWarpgroupThreads : 32);
}

BARECUDA_HOST_DEVICE constexpr int hopper_stage_bytes(Mode mode, int rows, int columns) {
  return (rows + (mode == Mode::tf32x3 ? 2 : 1) * columns) * kBlockBytes;
}

/// A warp hands its output to the copy engine in slabs of 16 rows and this many bytes.
BARECUDA_HOST_DEVICE constexpr int slab_row_bytes(Mode mode, int columns) {
  return columns * bytes_of(scalar_of(mode)) % 128 == 0 ? 128 : 64;
}

inline constexpr int kGemvThreads = 256;
inline constexpr int kGemvColumns = 2;  ///< For each warp.

/// Few enough to leave registers for all the loads of a round, which the compiler would otherwise serialise.
BARECUDA_HOST_DEVICE constexpr int gemv_blocks_per_sm(int rows) { return rows == 1 ? 3 : 2; }

inline constexpr int kDepthwiseThreads = 128;
inline constexpr int kDepthwiseRows = 64;
inline constexpr int kDepthwiseColumns = 32;

inline constexpr int kElementwiseThreads = 256;

}  // namespace barecuda::gemm
