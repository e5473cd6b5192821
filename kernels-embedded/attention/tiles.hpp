// The tiles of each kernel and the shared memory that they need, for the kernels and for the host.
#pragma once

#include "problem.hpp"

namespace barecuda::attention {

/// A tile lies in shared memory as panels: 128 bytes of each of its rows, swizzled, then the next 128.
inline constexpr int panel_row_bytes = 128;

BARECUDA_HOST_DEVICE constexpr int panels_for(int row_bytes) {
  return (row_bytes + panel_row_bytes - 1) / panel_row_bytes;
}

enum class Unit : int { fma, mma, wgmma };

inline constexpr int tiled_warps = 4;
inline constexpr int tiled_threads = 32 * tiled_warps;

/// A kernel for `mma.sync` or FMA, whose four warps all load and then all multiply.
struct Tile {
  int element_bytes = 2;
  int rows = 0;
  int depth = 0;  ///< The most that it takes.
  int keys = 0;
  int stages = 1;         ///< Of keys and values alike.
  int blocks_per_sm = 1;  ///< As far as registers go.

  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int warp_rows() const { return rows > 64 ? 32 : 16; }
  /// With fewer than 64 rows, this many warps share the same ones and divide the keys.
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int key_warps() const {
    return tiled_warps * warp_rows() / rows;
  }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int row_bytes() const {
    return panels_for(depth * element_bytes) * panel_row_bytes;
  }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int shared_bytes() const {
    // At the end, warps that divided the keys send each other their accumulators and two normalizers a lane.
    const int exchanged = tiled_threads * (key_warps() - 1) * 4 * (depth / 2 / key_warps() + 4);
    return greater((rows + 2 * stages * keys) * row_bytes(), exchanged);
  }
};

/// A second stage needs `cp.async` to fill it. With many rows, it must also leave room for two blocks in the
/// 100 KiB of an RTX card.
BARECUDA_HOST_DEVICE constexpr Tile mma_tile(int rows, int depth, bool has_cp_async) {
  if (rows == 16) return {2, rows, depth, depth <= 64 ? 128 : 64, has_cp_async && depth <= 128 ? 2 : 1, 2};
  const bool shallow = has_cp_async && depth <= 64;
  const int deep_keys = has_cp_async ? 32 : 16;  // Turing needs registers for the tile on its way.
  return {2, rows, depth, depth <= 128 ? 64 : deep_keys, shallow ? 2 : 1, shallow && rows == 64 ? 3 : 2};
}

/// Each fits the 64 KiB of Turing.
BARECUDA_HOST_DEVICE constexpr Tile fma_tile(int rows, int depth, int element_bytes) {
  return {element_bytes, rows, depth, depth > 128 ? 16 : rows == 16 && depth <= 64 ? 64 : 32, 1, 2};
}

inline constexpr int warpgroup_rows = 64;
inline constexpr int hopper_max_query_stages = 2;
inline constexpr int hopper_max_stages = 8;
inline constexpr int hopper_barrier_bytes = 16 * (hopper_max_query_stages + hopper_max_stages);

/// The accumulators of the scores and the output, and the weights, must fit a thread's registers together.
BARECUDA_HOST_DEVICE constexpr int hopper_keys(int depth) {
  return depth <= 128 ? 128 : depth <= 192 ? 96 : 80;
}
BARECUDA_HOST_DEVICE constexpr int hopper_max_warpgroups(int depth) { return depth <= 64 ? 3 : 2; }

/// One warpgroup loads, and the others multiply.
BARECUDA_HOST_DEVICE constexpr int hopper_threads(int warpgroups) { return 128 * (1 + warpgroups); }

/// Shared memory of the Hopper kernel: the stages of queries, those of keys and values, and their barriers.
/// One stage holds a tile of keys or a tile of values.
struct Pipeline {
  int query_stages = 1;
  int query_bytes = 0;
  int stages = 2;
  int stage_bytes = 0;

  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int first_stage() const { return query_stages * query_bytes; }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int first_barrier() const {
    return first_stage() + stages * stage_bytes;
  }
  [[nodiscard]] BARECUDA_HOST_DEVICE constexpr int shared_bytes() const {
    return first_barrier() + hopper_barrier_bytes;
  }
};

/// The argument of the Hopper kernel. All three operands are mapped as (column, head, token, batch).
template <class Descriptor>
struct HopperArguments {
  Descriptor q{};
  Descriptor k{};
  Descriptor v{};
  Problem problem{};
  Pipeline pipeline{};
};

}  // namespace barecuda::attention
