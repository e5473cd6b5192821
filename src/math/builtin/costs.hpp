// The constants of the estimate. All are in cycles, or in bytes a cycle for each SM, or are plain factors.
#pragma once

namespace barecuda::builtin {

/// What a tile costs in one family of kernels. A step is one block of k.
struct TileCosts {
  double launch;
  double blocked_launch;  ///< More, if an SM has no room for the next kernel's blocks to start early.
  double per_sum;         ///< A step's arithmetic, for each element of the tile.
  double per_row;         ///< The same, for each of its rows.
  double per_step;        ///< The same, whatever its size.
  double per_a_row;       ///< A step's loads.
  double per_b_row;
  double unfolded;       ///< Scales the loads of an image.
  double step_latency;   ///< What a step leaves idle, unless another block fills it.
  double lone_slowdown;  ///< Scales the arithmetic of a warpgroup that nothing else overlaps.
  double load_latency;   ///< Shared between the stages.
  double next_tile;      ///< Between one tile and the next.
  double per_output_byte;
  double per_general_sum;  ///< The general epilogue, for each element of a warpgroup's share.
  double hidden_epilogue;  ///< Scales the epilogue of a tile that another follows.
  double cluster_sum;
  double cluster_sum_per_byte;
  double per_split;
};

struct SharedCosts {
  double memory_rate;
  double l2_rate;
  double repack_rate;
  double repack_launch;
  double cluster_start;
  double cluster_turnover;
  double cluster_fill;  ///< The share of their slots that clusters of more than two can use.
  double imperfect_overlap;
  double idle_sm_relief;   ///< How much of a last, partial wave is won back by the others running faster.
  double early_memory;     ///< The share of memory's time that prefetching hides.
  double early_latency;    ///< The same, of a load's latency.
  double neighbour_load;   ///< Scales the L2's traffic for a tile of B that the next block reads too.
  double copied_memory;    ///< Scales memory's time when the input has just been copied.
  double late_packing;     ///< How far late blocks bunch together, and share the L2 as if every SM were busy.
  double late_neighbour;   ///< Adds to `neighbour_load`, since late blocks seldom land side by side.
  double split_neighbour;  ///< Takes the place of `neighbour_load` where k is split.
  double split_input;      ///< Scales the L2's traffic for A there.
  double idle_memory;      ///< Slows memory by the share of the SMs that have no CTA.
  double shared_misses;    ///< Slows it where several tiles wait for the same lines of B.
  double panel_load;       ///< Scales the loads where TMA reads a B that is stored k x n.
  double large_cluster_start;
  double scalar_load;
  double shared_load;
  double shared_step;
  double half_slices;
  double per_gelu;
  double per_residual;
  double per_quick_gelu;  ///< In 16 bits, from a Hopper kernel's accumulators.
  double column_load;     ///< Scales the loads of an FP32 B that is stored k x n.
  double per_partial_sum;
  double straddle;  ///< The tile changes that stream-K adds.
  double reduce_launch;
  double reduce_rate;
  double gemv_launch;
  double gemv_per_product;
  double gemv_per_half;  ///< Widening a 16-bit element.
  double gemv_trip;
  double gemv_wave;
  double gemv_split;
  double gemv_block;
};

struct Costs {
  TileCosts fma;
  TileCosts mma;

  TileCosts hopper_fma;
  TileCosts wgmma;
  TileCosts split_wgmma;
  SharedCosts shared;
};

/// Fitted to an H100 by tools/dev/rule.
extern const Costs fitted_costs;

}  // namespace barecuda::builtin
