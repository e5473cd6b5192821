#include "math/builtin/geometry.hpp"

#include <algorithm>
#include <bit>

namespace barecuda::builtin {
namespace {

/// Blocks in flight then cover a roughly square patch of D, which is what spares the L2 most.
constexpr int kBandRows = 2048;
constexpr int kWantedStages = 4;
/// Bytes a cycle for each SM: about three quarters of memory's rate, which leaves the running kernel some.
constexpr int64_t kPrefetchRate = 10;
/// Each half of the L2 keeps a copy of what its SMs read, and must hold the running kernel's operands too.
constexpr int64_t kMostPrefetchedBytes = int64_t{12} << 20U;

int64_t count_tiles(const Product& product, int rows, int columns) {
  return product.batch_count() * ceil_div(product.problem.m, rows) * ceil_div(product.problem.n, columns);
}

/// Each block also pays 1 KiB to the system.
int shared_budget(const Choice& choice, const Target& target) {
  return (target.shared_per_block + 1024) / choice.residents - 1024;
}

/// Blocks that start early would pile up on the first SMs to have room. Asking for enough shared memory stops
/// that.
void limit_residents(Geometry& g, Choice choice, const Target& target) {
  ++choice.residents;
  g.shared_bytes = std::max(g.shared_bytes, shared_budget(choice, target) + 512);
}

/// False if a split would be left with nothing to do.
bool split_k(gemm::Schedule& schedule, int64_t k_blocks, int splits) {
  schedule.splits = divisor(splits);
  schedule.k_blocks = static_cast<int>(k_blocks);
  schedule.split_blocks = static_cast<int>(ceil_div(k_blocks, splits));
  return splits == 1 || int64_t{schedule.split_blocks} * (splits - 1) < k_blocks;
}

int64_t flat_k_blocks(const Product& product) {
  return ceil_div(int64_t{product.problem.k} * product.element_bytes(), gemm::kBlockBytes);
}

std::optional<Geometry> lay_out_tiled(const Product& product, const Choice& choice, const Target& target) {
  const gemm::Problem& p = product.problem;
  Geometry g{.schedule = schedule_tiles(product, choice.rows, choice.columns, kBandRows / choice.rows),
             .threads = gemm::kTiledThreads};
  if (choice.staging == Staging::fold || !split_k(g.schedule, flat_k_blocks(product), choice.splits))
    return {};
  const int stage = gemm::tiled_stage_bytes(product.mode, choice.rows, choice.columns);
  const int table = p.window.enabled ? choice.rows * gemm::kWindowEntryBytes : 0;
  const int useful = target.generation == Generation::sm75 ? 2 : std::max(2, g.schedule.split_blocks + 1);
  g.schedule.stages =
      std::min({(shared_budget(choice, target) - table) / stage, gemm::kMaxTiledStages, useful});
  if (target.generation == Generation::sm90a) g.cluster = choice.splits;
  g.shared_bytes = std::max(g.schedule.stages * stage + table,
                            gemm::sum_tile_bytes(choice.rows, choice.columns, g.cluster));
  if (g.schedule.stages < 2 || g.shared_bytes > shared_budget(choice, target)) return {};
  g.blocks = int64_t{g.schedule.tiles} * choice.splits;
  if (target.generation == Generation::sm90a) {
    if (choice.residents < gemm::tiled_blocks_per_sm(choice.rows, choice.columns))
      limit_residents(g, choice, target);
  } else if (choice.splits > 1) {
    g.schedule.partial_stride = product.batch_count() * p.m * round_up(p.n, 4);
    g.partial_bytes = 4 * g.schedule.partial_stride * choice.splits;
  }
  return g;
}

/// Copies are half a block wide when that wastes fewer channels at the end of each filter tap.
int64_t slice_k(const Product& product, gemm::Pipeline& pipe) {
  const gemm::Window& w = product.problem.window;
  pipe.slice_bytes = gemm::kBlockBytes;
  if (!w.enabled) return flat_k_blocks(product);
  const int64_t halves = ceil_div(int64_t{w.channels.value} * product.element_bytes(), gemm::kBlockBytes / 2);
  if (product.element_bytes() == 2 && halves % 2 == 1) {
    pipe.slice_bytes = gemm::kBlockBytes / 2;
    pipe.tap_slices = divisor(halves);
    return ceil_div(halves * w.taps.value, 2);
  }
  pipe.tap_slices = divisor(ceil_div(halves, 2));
  return int64_t{pipe.tap_slices.value} * w.taps.value;
}

/// Shares the budget between stages and output buffers. False if too few stages remain.
bool place_buffers(Geometry& g, Mode mode, const Choice& choice, int budget, bool direct_output) {
  gemm::Pipeline& pipe = g.pipeline;
  const int stage = gemm::hopper_stage_bytes(mode, choice.rows, choice.columns);
  const int slab_row = gemm::slab_row_bytes(mode, choice.columns);
  const int slab_set = choice.rows * slab_row;
  const auto tile_slabs =
      static_cast<unsigned>(choice.columns * gemm::bytes_of(gemm::scalar_of(mode)) / slab_row);
  pipe.slabs = direct_output ? std::min(4, static_cast<int>(std::bit_ceil(tile_slabs))) : 0;
  budget -= gemm::kHopperBarrierBytes;
  int& stages = g.schedule.stages;
  const auto output = [&] {
    if (direct_output) return pipe.slabs * slab_set;
    const int sums = gemm::sum_tile_bytes(choice.rows, choice.columns, choice.splits);
    return mode == Mode::fp32 ? std::max(sums, gemm::fma_sum_bytes(choice.columns)) : sums;
  };
  if (pipe.workers < g.schedule.tiles) {
    while (pipe.slabs > 1 && (budget - output()) / stage < kWantedStages) pipe.slabs /= 2;
    stages = std::min((budget - output()) / stage, gemm::kMaxHopperStages);
    pipe.slab_offset = stages * stage;
    pipe.barrier_offset = pipe.slab_offset + output();
  } else {
    stages = std::min({budget / stage, gemm::kMaxHopperStages, std::max(2, g.schedule.split_blocks)});
    pipe.barrier_offset = std::max(stages * stage, output());
  }
  g.shared_bytes = pipe.barrier_offset + gemm::kHopperBarrierBytes;
  return stages >= 2 && pipe.barrier_offset <= budget;
}

/// For the first `tiles` of the schedule, which are those that start early.
gemm::Prefetch plan_prefetch(const Product& product, const Choice& choice, const gemm::Schedule& schedule,
                             int64_t tiles, const Target& target) {
  const gemm::Problem& p = product.problem;
  const int64_t down = std::min<int64_t>(tiles, schedule.band_rows.value);
  const int64_t across =
      std::min<int64_t>(ceil_div(tiles, down), schedule.band_tiles.value / schedule.band_rows.value);
  const int64_t a_rows = p.window.enabled ? 0 : std::min(p.m, choice.rows * choice.cluster_rows);
  const int64_t b_rows = std::min(p.n, choice.columns * choice.cluster_columns);
  const int64_t rows = (a_rows * tiles / across + b_rows * tiles / down) * choice.splits;
  return {.bytes = static_cast<int>(
              std::min(int64_t{schedule.split_blocks} * gemm::kBlockBytes, kMostPrefetchedBytes / rows)),
          .pace = static_cast<int>(rows * gemm::kBlockBytes / (kPrefetchRate * target.sm_count)),
          .a_sharers = divisor(std::min(across * choice.cluster_columns, ceil_div(p.n, choice.columns))),
          .b_sharers = divisor(std::min(down * choice.cluster_rows, ceil_div(p.m, choice.rows)))};
}

std::optional<Geometry> lay_out_hopper(const Product& product, const Choice& choice, const Target& target) {
  if (!is_mappable(product) || (choice.splits > 1 && choice.cluster_size() > 1)) return {};
  const gemm::Problem& p = product.problem;
  const int rows = choice.rows * choice.cluster_rows;
  Geometry g{
      .schedule = schedule_tiles(product, rows, choice.columns * choice.cluster_columns, kBandRows / rows),
      .threads = gemm::hopper_threads(product.mode, choice.rows / gemm::kWarpgroupRows),
      .cluster = choice.splits * choice.cluster_size()};
  gemm::Pipeline& pipe = g.pipeline;
  if (!split_k(g.schedule, slice_k(product, pipe), choice.splits)) return {};
  pipe.tile_rows = choice.rows;
  pipe.cluster_rows = choice.cluster_rows;
  pipe.cluster_columns = choice.cluster_columns;
  pipe.a_box_rows = choice.rows / choice.cluster_columns;
  if (choice.cluster_size() == 1)
    pipe.a_box_rows = static_cast<int>(std::min<int64_t>(choice.rows, round_up(p.m, 8)));
  pipe.stage_bytes = (pipe.a_box_rows * choice.cluster_columns + choice.columns) * gemm::kBlockBytes;

  // Blocks stay for more tiles only if their output has a buffer of its own, so that the next tile can load.
  // Clusters of four would not all fit at once, as SMs come in groups that four does not divide.
  const bool fma = product.mode == Mode::fp32;
  const bool direct_output = !fma && choice.splits == 1 && has_mappable_output(product);
  const bool stays = fma ? choice.splits == 1 : direct_output && g.cluster <= 2;
  const int slots = std::max(1, target.sm_count * choice.residents / g.cluster);
  pipe.workers = stays ? std::min(slots, g.schedule.tiles) : g.schedule.tiles;
  if (!place_buffers(g, product.mode, choice, shared_budget(choice, target), direct_output)) return {};
  if (!fma || choice.residents < gemm::kFmaBlocksPerSm) limit_residents(g, choice, target);
  pipe.prefetch = plan_prefetch(product, choice, g.schedule, std::min(slots, g.schedule.tiles), target);
  g.blocks = int64_t{pipe.workers} * g.cluster;
  return g;
}

std::optional<Geometry> lay_out_gemv(const Product& product, const Choice& choice) {
  const gemm::Problem& p = product.problem;
  if (p.window.enabled || p.a.access != Access::vectors || p.b.access != Access::vectors) return {};
  Geometry g{.schedule = schedule_tiles(product, choice.rows, choice.columns, kBandRows),
             .threads = gemm::kGemvThreads};
  g.schedule.splits = divisor(choice.splits);
  g.blocks = g.schedule.tiles;
  return g;
}

std::optional<Geometry> lay_out_depthwise(const Product& product, const Choice& choice) {
  const gemm::Problem& p = product.problem;
  if (!p.window.enabled || p.window.channels.value != 1 || choice.staging != Staging::none) return {};
  Product joined = product;
  joined.problem.n *= product.batches.inner;
  joined.batches = {1, 1};
  Geometry g{.schedule = schedule_tiles(joined, gemm::kDepthwiseRows, gemm::kDepthwiseColumns, 1),
             .threads = gemm::kDepthwiseThreads};
  g.blocks = g.schedule.tiles;
  return g;
}

}  // namespace

gemm::Schedule schedule_tiles(const Product& product, int rows, int columns, int band) {
  const int64_t down = ceil_div(product.problem.m, rows);
  const int64_t across = ceil_div(product.problem.n, columns);
  const int64_t band_rows = std::min<int64_t>(band, down);
  const int64_t last_band = (down - 1) / band_rows;
  return {.tiles = static_cast<int>(count_tiles(product, rows, columns)),
          .batch_tiles = divisor(down * across),
          .inner_batch = divisor(product.batches.inner),
          .band_tiles = divisor(band_rows * across),
          .band_rows = divisor(band_rows),
          .last_band_rows = divisor(down - last_band * band_rows),
          .last_band = static_cast<int>(last_band)};
}

std::optional<Geometry> lay_out(const Product& product, const Choice& choice, const Target& target) {
  if (count_tiles(product, choice.rows, choice.columns) > INT32_MAX / 4 / choice.splits) return {};
  switch (choice.family) {
    case Family::tiled: return lay_out_tiled(product, choice, target);
    case Family::hopper: return lay_out_hopper(product, choice, target);
    case Family::gemv: return lay_out_gemv(product, choice);
    case Family::depthwise: return lay_out_depthwise(product, choice);
  }
  return {};
}

}  // namespace barecuda::builtin
