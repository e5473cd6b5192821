#include "ops/attention/choose.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>

#include "base/text.hpp"

namespace barecuda::attention {
namespace {

constexpr int64_t parts_of(int64_t count, int64_t part) { return (count + part - 1) / part; }

/// Entries with one height of tile. kernels-embedded/attention/attention.cu has the same lists.
struct Family {
  Unit unit;
  int rows;
  std::array<int, 6> depths;
};

std::span<const Family> families_of(DType type, Tier tier) {
  using enum Unit;
  using Three = std::array<Family, 3>;
  static constexpr Three no_tensor_cores{
      {{fma, 16, {32, 64, 128}}, {fma, 32, {256}}, {fma, 64, {32, 64, 128}}}};
  static constexpr Three turing{{{mma, 16, {64, 128}}, {mma, 64, {64, 128, 256}}, {mma, 128, {64}}}};
  static constexpr Three ampere{
      {{mma, 16, {64, 128, 256}}, {mma, 64, {64, 128, 192, 256}}, {mma, 128, {32, 48, 64, 96, 128}}}};
  static constexpr Three blackwell{{ampere[0], ampere[1], {mma, 128, {32, 48, 64}}}};
  static constexpr std::array depths{48, 64, 96, 128, 192, 256};
  static constexpr std::array<Family, 4> hopper{
      {{mma, 16, {64, 128, 256}}, {wgmma, 64, depths}, {wgmma, 128, depths}, {wgmma, 192, {48, 64}}}};
  if (type == DType::f32 || (type == DType::bf16 && tier == Tier::sm75)) return no_tensor_cores;
  if (tier == Tier::sm90a) return hopper;
  if (tier == Tier::sm90) return blackwell;
  return tier == Tier::sm75 ? turing : ampere;
}

Tile tile_of(const Sizes& sizes, const Hardware& hardware, const Choice& choice) {
  if (choice.unit == Unit::fma)
    return fma_tile(choice.rows, choice.depth, static_cast<int>(size_of(sizes.type)));
  if (choice.unit == Unit::mma) return mma_tile(choice.rows, choice.depth, hardware.tier != Tier::sm75);
  return {.rows = choice.rows, .depth = choice.depth, .keys = hopper_keys(choice.depth)};
}

/// TMA packs heads as one side of a box, so their number must divide a warpgroup's rows.
int group_heads_of(const Sizes& sizes, const Choice& choice) {
  const int sharing = sizes.heads / sizes.kv_heads;
  return choice.unit == Unit::wgmma ? std::gcd(sharing, warpgroup_rows) : sharing;
}

int64_t row_tiles_of(const Sizes& sizes, const Choice& choice) {
  const int group_heads = group_heads_of(sizes, choice);
  return int64_t{sizes.batch} * (sizes.heads / group_heads) *
         parts_of(int64_t{sizes.queries} * group_heads, choice.rows);
}

/// The groups of a section. Without a causal mask all tiles cost the same, and one group at a time is best.
int section_groups_of(const Sizes& sizes, const Hardware& hardware, int groups) {
  if (sizes.ahead != 0) return 1;
  const int64_t head_bytes =
      2 * int64_t{sizes.keys} * sizes.depth * static_cast<int64_t>(size_of(sizes.type));
  const int64_t heads = hardware.l2_bytes / 2 / std::max<int64_t>(head_bytes, 1);
  const int64_t fitting = heads * (groups / sizes.batch / sizes.kv_heads);
  auto section = static_cast<int>(std::clamp<int64_t>(fitting, 1, groups));
  while (groups % section != 0) --section;
  return section;
}

/// A block that has little to do takes little memory, which lets the next kernel start beside it.
Pipeline pipeline_for(const Tile& tile, int shared_bytes, bool several_items, int64_t key_tiles) {
  Pipeline pipe{.query_bytes = tile.rows * tile.row_bytes(), .stage_bytes = tile.keys * tile.row_bytes()};
  const auto room = [&] {
    return (shared_bytes - pipe.first_stage() - hopper_barrier_bytes) / pipe.stage_bytes;
  };
  pipe.query_stages = several_items ? hopper_max_query_stages : 1;
  if (room() < 4) pipe.query_stages = 1;
  const int64_t useful = several_items ? hopper_max_stages : 2 * key_tiles;
  pipe.stages = static_cast<int>(std::clamp<int64_t>(useful, 2, std::min(room(), hopper_max_stages)));
  return pipe;
}

/// Blocks that start early go wherever the kernel before leaves room, and would crowd some SMs. With this
/// much shared memory each, no SM can hold more than its share. For a share of one block that also delays the
/// start, which only FMA is slow enough to repay.
///
/// A decoder's step is spread too, since with its lengths on the device it cannot prefetch during an early
/// start. The driver takes from L1 the shared memory of as many blocks as could fit an SM, and the products
/// that overlap this kernel inherit that split, though they need L1 for their loads in flight.
int spreading_bytes(const Sizes& sizes, const Hardware& hardware, const Choice& choice, int blocks) {
  const auto share = static_cast<int>(parts_of(blocks, hardware.sm_count));
  const bool decodes = sizes.lengths_on_device && tile_of(sizes, hardware, choice).key_warps() > 1;
  const bool spreads = hardware.tier >= Tier::sm90 && (share > 1 || choice.unit == Unit::fma || decodes);
  return !spreads ? 0 : hardware.shared_per_block / (share + 1) + 1024;
}

/// The most tiles of keys that one tile of rows walks.
int64_t key_tiles_of(const Sizes& sizes, const Choice& choice, const Tile& tile) {
  const int64_t tokens = parts_of(tile.rows, group_heads_of(sizes, choice));
  return parts_of(std::min<int64_t>(sizes.keys, tokens + sizes.behind + sizes.ahead), tile.keys);
}

/// What one key costs a block. The unit of all costs is the time in which an SM takes one row one column
/// further along one key with `mma.sync`: two multiply-adds.
double key_cost(const Sizes& sizes, const Choice& choice) {
  constexpr double softmax_columns = 64;  // A score's softmax costs as much as this many more columns.
  const double columns = choice.depth + softmax_columns;
  // Rows are added for the waits that a block does not hide, which weigh more beside the faster unit.
  if (choice.unit == Unit::wgmma) return columns * (choice.rows + 128) / 3;
  const double multiplying =
      choice.unit == Unit::mma ? columns * (choice.rows + 24) : 12.0 * choice.depth * (choice.rows + 8);
  const double loading = 48.0 * choice.depth * static_cast<double>(size_of(sizes.type));
  return std::max(multiplying, loading);
}

/// The time of the busiest SM.
double cost_of(const Sizes& sizes, const Hardware& hardware, const Choice& choice, const Tile& tile) {
  constexpr double start_keys = 64;  // Starting and finishing a tile of rows costs as much as this many keys.
  constexpr double combine_launch = 1.6e6;
  constexpr double combine_element = 768;
  // A cache whose length is on the device is half full on average.
  const double longest =
      static_cast<double>(parts_of(key_tiles_of(sizes, choice, tile), choice.splits) * tile.keys) *
      (sizes.lengths_on_device ? 0.5 : 1);
  const bool triangular = sizes.ahead == 0 && sizes.behind >= sizes.keys;
  const double mean =
      triangular ? longest * (1 - 0.5 * std::min(sizes.queries, sizes.keys) / sizes.keys) : longest;
  const auto rounds =
      static_cast<double>(parts_of(row_tiles_of(sizes, choice) * choice.splits, hardware.sm_count));
  // The tall `mma.sync` tiles count on a second block in the SM. With none to be had, one waits for its loads
  // about as long as it works; with no room for one, the tensor cores also idle during every softmax.
  const bool pairs = choice.unit == Unit::mma && choice.rows > 16;
  const double alone = pairs ? 2 : 1;
  const double cramped = pairs && 2 * tile.shared_bytes() > hardware.shared_per_block ? 1.25 : 1;
  const double cost = std::max(alone * (longest + start_keys), cramped * rounds * (mean + start_keys)) *
                      key_cost(sizes, choice);
  if (choice.splits == 1) return cost;
  const double partials = 1.0 * choice.splits * sizes.batch * sizes.heads * sizes.queries * sizes.depth;
  return cost + combine_launch + combine_element * partials / hardware.sm_count;
}

}  // namespace

void for_each_choice(const Sizes& sizes, const Hardware& hardware, detail::FunctionRef<void(Choice)> visit) {
  for (const Family& family : families_of(sizes.type, hardware.tier)) {
    const auto depth = std::ranges::find_if(family.depths, [&](int most) { return most >= sizes.depth; });
    if (depth == family.depths.end()) continue;
    const Choice choice{family.unit, family.rows, *depth};
    if (family.unit == Unit::wgmma ||
        tile_of(sizes, hardware, choice).shared_bytes() <= hardware.shared_per_block)
      visit(choice);
  }
}

Choice choose(const Sizes& sizes, const Hardware& hardware) {
  Choice best;
  double least = INFINITY;
  for_each_choice(sizes, hardware, [&](Choice choice) {
    const Tile tile = tile_of(sizes, hardware, choice);
    const int64_t key_tiles = key_tiles_of(sizes, choice, tile);
    // The keys are split only to give every SM a block, or two.
    for (const int blocks : {0, hardware.sm_count, 2 * hardware.sm_count}) {
      const int64_t most = std::clamp<int64_t>(blocks / row_tiles_of(sizes, choice), 1, max_splits);
      choice.splits = static_cast<int>(parts_of(key_tiles, parts_of(key_tiles, most)));
      const double cost = cost_of(sizes, hardware, choice, tile);
      if (cost < least) std::tie(best, least) = std::pair(choice, cost);
    }
  });
  return best;
}

Plan plan_for(const Sizes& sizes, const Hardware& hardware, const Choice& choice) {
  const Tile tile = tile_of(sizes, hardware, choice);
  const int group_heads = group_heads_of(sizes, choice);
  const int batch_groups = sizes.heads / group_heads;
  const int groups = sizes.batch * batch_groups;
  const int section_groups = section_groups_of(sizes, hardware, groups);
  const auto row_tiles = static_cast<int>(row_tiles_of(sizes, choice) / groups);
  const int items = groups * row_tiles * choice.splits;
  Plan plan{.unit = choice.unit,
            .blocks = items,
            .threads = tiled_threads,
            .tile_keys = tile.keys,
            .problem = {.heads = sizes.heads,
                        .queries = sizes.queries,
                        .keys = sizes.keys,
                        .depth = sizes.depth,
                        .rows = sizes.queries * group_heads,
                        .group_heads = Divisor::of(group_heads),
                        .behind = sizes.behind,
                        .ahead = sizes.ahead,
                        .schedule = {.items = items,
                                     .tile_rows = tile.rows,
                                     .row_tiles = row_tiles,
                                     .sections = groups / section_groups,
                                     .splits = Divisor::of(choice.splits),
                                     .section_tiles = Divisor::of(section_groups * row_tiles),
                                     .section_groups = Divisor::of(section_groups),
                                     .batch_groups = Divisor::of(batch_groups),
                                     .kv_head_groups = Divisor::of(batch_groups / sizes.kv_heads)}}};
  // More than this would push out of L2 what the kernel before still needs.
  const int64_t early_bytes = hardware.l2_bytes / 16;
  plan.problem.early_keys = static_cast<int>(early_bytes / (int64_t{2} * items * tile.row_bytes()));
  if (choice.unit != Unit::wgmma) {
    plan.entry = detail::cat(choice.unit == Unit::fma ? "fma_" : "mma_", tile.rows, 'x', tile.depth);
    plan.shared_bytes = std::max(tile.shared_bytes(), spreading_bytes(sizes, hardware, choice, items));
    return plan;
  }
  plan.entry = detail::cat("wgmma_", tile.depth);
  plan.blocks = std::min(items, hardware.sm_count);
  plan.threads = hopper_threads(tile.rows / warpgroup_rows);
  plan.pipeline = pipeline_for(tile, hardware.shared_per_block, items > plan.blocks,
                               parts_of(key_tiles_of(sizes, choice, tile), choice.splits));
  plan.shared_bytes = plan.pipeline.shared_bytes();
  return plan;
}

}  // namespace barecuda::attention
