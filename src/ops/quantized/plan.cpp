#include "ops/quantized/plan.hpp"

#include <algorithm>
#include <limits>

namespace barecuda::frame::quantized {
namespace {

constexpr int warp_lanes = 32;
constexpr int x_tile_row_bytes = 2 * tile_columns;

constexpr int divide_up(int value, int step) { return (value + step - 1) / step; }

/// The most that is no more than `most`, and still divides `count` into as few rounds.
constexpr int even_share(int count, int most) { return divide_up(count, divide_up(count, most)); }

/// One way to tile a product with many rows, with its time in clocks of an SM.
struct Tiling {
  ManyRowsPlan plan;
  double clocks = std::numeric_limits<double>::infinity();
};

Tiling tile_many_rows(const Processor& gpu, const ProductSize& size, int tile_rows, int wanted_splits) {
  const bool hopper = gpu.tier == Tier::sm90a;
  const int warps = hopper ? hopper_warps : portable_warps;
  const int row_tiles = divide_up(size.rows, tile_rows);
  const int weight_tiles = divide_up(size.strips, warps * warp_strips);
  ManyRowsPlan plan{.tile_rows = tile_rows, .split_tiles = divide_up(size.strip_tiles, wanted_splits)};
  plan.splits = divide_up(size.strip_tiles, plan.split_tiles);

  // The CTAs that run together cover a band of x, which stays in L2 while the weights pass by.
  const int band_tiles = even_share(row_tiles, 8);
  plan.bands = divide_up(row_tiles, band_tiles);
  const int stage_bytes = hopper_stage_bytes(tile_rows, size.tile_bytes);
  const int stages = hopper ? std::min((gpu.shared_per_cta - 1024) / stage_bytes, hopper_most_stages)
                     : gpu.tier == Tier::sm75 ? 1
                                              : 2;
  const int pipeline_bytes =
      hopper ? stages * stage_bytes
             : stages * tile_rows * x_tile_row_bytes + warps * warp_strips * size.tile_bytes;
  plan.ring = {stages, size.tile_bytes};
  plan.entry = !hopper           ? "quantized_linear_mma"
               : tile_rows == 64 ? "quantized_linear_wgmma_64"
                                 : "quantized_linear_wgmma_128";
  plan.launch = {.grid = {band_tiles, weight_tiles, plan.bands * plan.splits},
                 .block = hopper ? hopper_threads : warps * warp_lanes,
                 .shared_bytes = std::max(pipeline_bytes, warps * tile_rows * staged_row_floats * 4)};

  // Unpacking a tile takes as long as multiplying it by about a hundred rows, and the two overlap. A split of
  // k writes FP32 sums, which one more launch reads back.
  constexpr double launch_clocks = 4000, sm_bytes_per_clock = 12, unpacking_rows = 104;
  const double products_per_clock = hopper ? 2048 : 512;
  const double step_clocks = warps * warp_strips * strip_rows * tile_columns *
                             std::max(tile_rows + 12.0, unpacking_rows) / products_per_clock;
  const std::int64_t ctas = std::int64_t{row_tiles} * weight_tiles * plan.splits;
  const std::int64_t waves = (ctas + gpu.sm_count - 1) / gpu.sm_count;
  const double sum_bytes = 4.0 * plan.splits * size.rows * size.strips * strip_rows;
  const double finish_clocks = launch_clocks + 2 * sum_bytes / (sm_bytes_per_clock * gpu.sm_count);
  return {plan, static_cast<double>(waves) * (launch_clocks + plan.split_tiles * step_clocks) +
                    (plan.splits > 1 ? finish_clocks : 0)};
}

}  // namespace

FewRowsPlan plan_few_rows(const Processor& gpu, const ProductSize& size) {
  // Up to 8 rows, two CTAs share an SM. More rows need all of the SM for x and the partial sums.
  constexpr int static_and_reserved_bytes = 3072;
  const bool wide = size.rows > 8;
  const int sharers = wide ? 1 : 2;
  const int sm_budget = gpu.shared_per_sm / sharers - static_and_reserved_bytes;

  // A turn is the one or two strips that the epilogue needs together.
  const int row_pairs = wide ? 8 : divide_up(size.rows, 2);
  const int turn_strips = size.paired ? 2 : 1;
  const int warp_turn_bytes = turn_strips * row_pairs * 2 * strip_rows * 4;
  const int warp_ring_bytes = few_rows_stages * size.tile_bytes;
  int most_warps = few_rows_most_warps;
  while (most_warps > 1 && most_warps * (warp_ring_bytes + 2 * warp_turn_bytes) > sm_budget) most_warps /= 2;

  // A short k has work for few warps, so several CTAs take the place of one.
  const int warps = even_share(size.strip_tiles, most_warps);
  const int budget = sm_budget / (most_warps / warps);
  const int resident = gpu.sm_count * (most_warps / warps) * sharers;
  const int turn_bytes = warps * warp_turn_bytes, sums_at = warps * warp_ring_bytes;
  const std::int64_t x_size = std::int64_t{size.rows} * size.strip_tiles * x_tile_row_bytes;
  const bool fuses = size.prepares && size.rows <= most_fused_rows && sums_at + turn_bytes + x_size <= budget;
  const int x_bytes = fuses ? static_cast<int>(x_size) : 0;

  // Whole waves of CTAs, each with as many strips as its partial sums have room for. A wave takes all of
  // the SMs' shared memory, needed or not. CTAs that start early go wherever there is room, and a grid that
  // left some would crowd into half of the SMs.
  const int turns = size.strips / turn_strips;
  const int most_turns =
      std::clamp((budget - sums_at - x_bytes) / turn_bytes, 1, few_rows_most_strips / turn_strips);
  const int ctas = std::min(divide_up(turns, gpu.sm_count) * gpu.sm_count,
                            divide_up(divide_up(turns, most_turns), resident) * resident);
  const int x_at = sums_at + divide_up(turns, ctas) * turn_bytes;
  return {.entry = wide ? "quantized_linear_16" : "quantized_linear_8",
          .launch = {.grid = ctas, .block = warps * warp_lanes, .shared_bytes = budget},
          .warps = warps,
          .row_pairs = row_pairs,
          .sums_at = sums_at,
          .x_at = fuses ? x_at : 0};
}

ManyRowsPlan plan_many_rows(const Processor& gpu, const ProductSize& size) {
  constexpr int most_splits = 16;
  Tiling best;
  for (const int tile_rows : {portable_rows, 2 * portable_rows}) {
    if (tile_rows != portable_rows && gpu.tier != Tier::sm90a) continue;
    for (int splits = 1; splits <= most_splits; ++splits) {
      Tiling tiling = tile_many_rows(gpu, size, tile_rows, splits);
      if (tiling.clocks < best.clocks) best = std::move(tiling);
    }
  }
  return best.plan;
}

}  // namespace barecuda::frame::quantized
