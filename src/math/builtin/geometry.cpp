#include "math/builtin/geometry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace barecuda::builtin {
namespace {

/// An H100's CTAs in flight then cover a roughly square patch of D, which is what spares the L2 most.
constexpr int band_height = 2048;
/// A shorter share would spend more on its slots than on its products.
constexpr int64_t least_share_blocks = 4;
constexpr int wanted_stages = 4;
/// Bytes a cycle for each SM: about three quarters of memory's rate, which leaves the running kernel some.
constexpr int64_t prefetch_rate = 10;
/// Each half of the L2 keeps a copy of what its SMs read, and must hold the running kernel's operands too.
constexpr int64_t most_prefetched_bytes = int64_t{12} << 20U;

int64_t count_patches(const Product& product, int rows, int columns) {
  return product.batch_count() * ceil_div(product.problem.m, rows) * ceil_div(product.problem.n, columns);
}

/// Of D, in one CTA's tile.
int tile_columns(const Product& product, const Config& config) {
  return product.problem.epilogue.gated ? config.columns / 2 : config.columns;
}

/// CTAs that start early would pile up on the first SMs to have room. Asking for enough shared memory stops
/// that.
void limit_residents(Geometry& g, const Config& config, const Hardware& hardware) {
  g.shared_bytes = std::max(g.shared_bytes, hardware.shared_budget(config.residents + 1) + 512);
}

/// Shares out the last tiles, from `first_tile` on, with this pitch and share. False if the indices would
/// overflow.
bool share_tiles(Geometry& g, const Product& product, const Config& config, int first_tile, int64_t pitch,
                 int64_t share) {
  gemm::Schedule& s = g.schedule;
  const int64_t tiles = s.tiles - first_tile;
  const int64_t shares = ceil_div(tiles * pitch, share);
  s.sharing = {first_tile, divisor(share), divisor(pitch), config.streams ? 1 : 0,
               std::min(config.rows, product.problem.m)};
  s.units = first_tile + static_cast<int>(shares);
  g.partial_bytes = (shares + (tiles - 1) * s.sharing.straddles) * s.sharing.slot_rows * config.columns * 4;
  return (tiles + 1) * pitch <= INT32_MAX && !product.problem.epilogue.gated;
}

/// Divides k as the configuration asks. False if that would leave a CTA with nothing to do, or change
/// nothing.
bool divide_k(Geometry& g, const Product& product, const Config& config, const Hardware& hardware) {
  gemm::Schedule& s = g.schedule;
  const int64_t blocks = k_blocks_of(product, config.family);
  s.k_blocks = s.split_blocks = static_cast<int>(blocks);
  if (config.streams) {
    const int wave = hardware.sm_count * config.residents;
    const int left_over = s.tiles % wave;
    const int64_t share = std::max(ceil_div(left_over * blocks, wave), least_share_blocks);
    return !product.pinned && config.splits == 1 && left_over != 0 && share < blocks &&
           share_tiles(g, product, config, s.tiles - left_over, blocks, share);
  }
  if (config.splits == 1) return true;
  const int64_t share = ceil_div(blocks, config.splits);
  if (share * (config.splits - 1) >= blocks) return false;
  s.split_blocks = static_cast<int>(share);
  if (!hardware.has_wgmma() || config.splits > gemm::max_cluster_size)
    return share_tiles(g, product, config, 0, share * config.splits, share);
  s.splits = divisor(config.splits);
  g.cluster = config.splits;
  return true;
}

/// The schedule of a kernel whose CTAs take one unit each.
std::optional<Geometry> one_unit_each(const Product& product, const Config& config, const Hardware& hardware,
                                      int threads) {
  // The CTAs in flight should cover a square patch of D, unless all of B stays in the L2 anyway.
  const gemm::Problem& p = product.problem;
  const bool cached = int64_t{p.n} * p.k * product.element_bytes() <= hardware.l2_bytes / 4;
  const double side =
      std::sqrt(static_cast<double>(hardware.sm_count) * config.residents * config.rows * config.columns);
  const int band = cached ? 1 : std::max(1, static_cast<int>(side) / config.rows);
  Geometry g{.schedule = schedule_tiles(product, config.rows, tile_columns(product, config), band),
             .threads = threads};
  if (config.staging == Staging::fold || !divide_k(g, product, config, hardware)) return {};
  g.schedule.workers = g.schedule.units;
  g.ctas = int64_t{g.schedule.units} * g.cluster;
  return g;
}

struct StageNeeds {
  int stage_bytes;
  int table_bytes;
  int most_stages;
  int least_bytes;     ///< What the epilogue needs, whatever the stages.
  int most_residents;  ///< By registers.
};

/// Gives such a kernel as many stages as fit and help. False if too few fit.
bool fit_stages(Geometry& g, const Config& config, const Hardware& hardware, StageNeeds needs) {
  const int budget = hardware.shared_budget(config.residents);
  const int least = hardware.has_async_copies() ? 2 : 1;
  const int useful =
      hardware.has_async_copies() ? std::min(needs.most_stages, g.schedule.split_blocks + 1) : 1;
  g.schedule.stages = std::min((budget - needs.table_bytes) / needs.stage_bytes, useful);
  g.shared_bytes = std::max(g.schedule.stages * needs.stage_bytes + needs.table_bytes, needs.least_bytes);
  if (g.schedule.stages < least || g.shared_bytes > budget) return false;
  if (hardware.has_dependent_launch() && config.residents < needs.most_residents)
    limit_residents(g, config, hardware);
  g.residents = config.residents;
  while (g.residents < needs.most_residents && g.shared_bytes <= hardware.shared_budget(g.residents + 1))
    ++g.residents;
  return true;
}

std::optional<Geometry> lay_out_tiled(const Product& product, const Config& config,
                                      const Hardware& hardware) {
  std::optional<Geometry> g = one_unit_each(product, config, hardware, gemm::tiled_threads);
  const bool fits =
      g &&
      fit_stages(*g, config, hardware,
                 {.stage_bytes = gemm::tiled_stage_bytes(product.mode, config.rows, config.columns),
                  .table_bytes = product.problem.window.enabled ? config.rows * gemm::window_entry_bytes : 0,
                  .most_stages = gemm::max_tiled_stages,
                  .least_bytes = gemm::sum_tile_bytes(config.rows, config.columns, g->cluster),
                  .most_residents = gemm::tiled_blocks_per_sm(config.rows, config.columns)});
  return fits ? g : std::nullopt;
}

/// The pipelined kernel reads only vectors, and counts them in 32 bits. Its activations suit results of 16
/// bits.
bool suits_pipeline(const Product& product) {
  const gemm::Problem& p = product.problem;
  const gemm::Window& w = p.window;
  constexpr int64_t reach = INT32_MAX / 4;
  const int64_t span =
      w.enabled ? product.images() * w.image_stride + (w.y.extent + 2 * int64_t{w.y.padding}) * w.y.pitch
                : p.m * p.a.row_stride;
  return p.a.access == Access::vectors &&
         (p.b.access == Access::vectors || p.b.access == Access::column_vectors) &&
         span / product.vector() < reach && std::max({p.b.row_stride, p.b.k_stride, int64_t{p.k}}) < reach &&
         w.filter_width.value + w.taps.value / w.filter_width.value <= gemm::max_filter_sides &&
         (!p.epilogue.widens || p.epilogue.activation <= gemm::Function::relu);
}

std::optional<Geometry> lay_out_pipelined(const Product& product, const Config& config,
                                          const Hardware& hardware) {
  if (!suits_pipeline(product)) return {};
  const gemm::PipelinedTile tile{config.rows, config.columns};
  std::optional<Geometry> g = one_unit_each(product, config, hardware, tile.threads());
  const bool fits = g && fit_stages(*g, config, hardware,
                                    {.stage_bytes = tile.stage_bytes(),
                                     .table_bytes = config.rows * gemm::row_entry_bytes,
                                     .most_stages = gemm::max_pipelined_stages,
                                     .least_bytes = 0,
                                     .most_residents = tile.ctas_per_sm(product.mode)});
  return fits ? g : std::nullopt;
}

int64_t flat_k_blocks(const Product& product) {
  return ceil_div(int64_t{product.problem.k} * product.element_bytes(), gemm::k_block_bytes);
}

/// Copies are half a block wide when that wastes fewer channels at the end of each filter tap.
int64_t slice_k(const Product& product, gemm::Pipeline& pipe) {
  const gemm::Window& w = product.problem.window;
  pipe.slice_bytes = gemm::k_block_bytes;
  if (!w.enabled) return flat_k_blocks(product);
  const int64_t halves =
      ceil_div(int64_t{w.channels.value} * product.element_bytes(), gemm::k_block_bytes / 2);
  if (product.element_bytes() == 2 && halves % 2 == 1) {
    pipe.slice_bytes = gemm::k_block_bytes / 2;
    pipe.tap_slices = divisor(halves);
    return ceil_div(halves * w.taps.value, 2);
  }
  pipe.tap_slices = divisor(ceil_div(halves, 2));
  return int64_t{pipe.tap_slices.value} * w.taps.value;
}

/// Shares the budget between stages and output buffers. False if too few stages remain.
bool place_buffers(Geometry& g, Mode mode, const Config& config, int budget, bool direct_output) {
  gemm::Pipeline& pipe = g.pipeline;
  const int stage = gemm::hopper_stage_bytes(mode, config.rows, config.columns);
  const int slab_row = gemm::slab_row_bytes(mode, config.columns);
  const int slab_set = config.rows * slab_row;
  const auto tile_slabs =
      static_cast<unsigned>(config.columns * gemm::bytes_of(gemm::scalar_of(mode)) / slab_row);
  pipe.slabs = direct_output ? std::min(4, static_cast<int>(std::bit_ceil(tile_slabs))) : 0;
  budget -= gemm::hopper_barrier_bytes;
  int& stages = g.schedule.stages;
  const auto output = [&] {
    if (direct_output) return pipe.slabs * slab_set;
    if (mode != Mode::fp32 && g.partial_bytes != 0) return 0;
    const int sums = gemm::sum_tile_bytes(config.rows, config.columns, g.schedule.splits.value);
    return mode == Mode::fp32 ? std::max(sums, gemm::fma_sum_bytes(config.columns)) : sums;
  };
  if (g.schedule.workers < g.schedule.units || config.streams) {
    while (pipe.slabs > 1 && (budget - output()) / stage < wanted_stages) pipe.slabs /= 2;
    stages = std::min((budget - output()) / stage, gemm::max_hopper_stages);
    pipe.slab_offset = stages * stage;
    pipe.barrier_offset = pipe.slab_offset + output();
  } else {
    stages = std::min({budget / stage, gemm::max_hopper_stages, std::max(2, g.schedule.split_blocks)});
    pipe.barrier_offset = std::max(stages * stage, output());
  }
  g.shared_bytes = pipe.barrier_offset + gemm::hopper_barrier_bytes;
  return stages >= 2 && pipe.barrier_offset <= budget;
}

/// For the first wave of the schedule, which is what starts early.
gemm::Prefetch plan_prefetch(const Product& product, const Config& config, const gemm::Schedule& schedule,
                             int64_t wave, const Hardware& hardware) {
  const gemm::Problem& p = product.problem;
  const int64_t a_rows = p.window.enabled ? 0 : std::min(p.m, config.rows * config.cluster_rows);
  const int64_t b_rows = std::min(p.epilogue.gated ? 2 * p.n : p.n, config.columns * config.cluster_columns);
  // The shares of stream-K all start at different k, so no two CTAs fetch the same lines.
  const bool apart = config.streams && schedule.sharing.first_tile == 0;
  const int64_t tiles = std::min<int64_t>(wave, apart ? schedule.units : schedule.tiles);
  const int64_t down = apart ? 1 : std::min<int64_t>(tiles, schedule.band_rows.value);
  const int64_t across =
      apart ? 1
            : std::min<int64_t>(ceil_div(tiles, down), schedule.band_tiles.value / schedule.band_rows.value);
  const int64_t rows = (a_rows * tiles / across + b_rows * tiles / down) * config.splits;
  const int64_t blocks = apart ? schedule.sharing.share.value : schedule.split_blocks;
  return {.bytes = static_cast<int>(std::min(blocks * gemm::k_block_bytes, most_prefetched_bytes / rows)),
          .pace = static_cast<int>(rows * gemm::k_block_bytes / (prefetch_rate * hardware.sm_count)),
          .a_sharers = divisor(
              std::min(across * config.cluster_columns, ceil_div(p.n, tile_columns(product, config)))),
          .b_sharers = divisor(std::min(down * config.cluster_rows, ceil_div(p.m, config.rows)))};
}

std::optional<Geometry> lay_out_hopper(const Product& product, const Config& config,
                                       const Hardware& hardware) {
  const gemm::Problem& p = product.problem;
  const bool fma = product.mode == Mode::fp32;
  const bool direct_output = !fma && config.splits == 1 && has_mappable_output(product);
  if (!is_mappable(product) || (config.streams && !fma && !direct_output) ||
      (p.b.access == Access::column_vectors && !gemm::takes_n_major(product.mode, config.columns)) ||
      (p.epilogue.gated && !(direct_output && gemm::has_gate(product.mode, config.columns)))) {
    return {};
  }
  const int rows = config.rows * config.cluster_rows;
  const int columns = tile_columns(product, config);
  Geometry g{.schedule = schedule_tiles(product, rows, columns * config.cluster_columns, band_height / rows),
             .threads = gemm::hopper_threads(product.mode, config.rows / gemm::warpgroup_rows),
             .cluster = config.cluster_size(),
             .residents = config.residents};
  if (!divide_k(g, product, config, hardware)) return {};
  gemm::Pipeline& pipe = g.pipeline;
  slice_k(product, pipe);
  pipe.tile_rows = config.rows;
  pipe.tile_columns = columns;
  pipe.cluster_rows = config.cluster_rows;
  pipe.cluster_columns = config.cluster_columns;
  pipe.a_box_rows = config.rows / config.cluster_columns;
  if (config.cluster_size() == 1)
    pipe.a_box_rows = static_cast<int>(std::min<int64_t>(config.rows, round_up(p.m, 8)));
  pipe.stage_bytes = (pipe.a_box_rows * config.cluster_columns + config.columns) * gemm::k_block_bytes;

  // CTAs stay for more tiles only if their output has a buffer of its own, so that the next tile can load.
  // Clusters of four would not all fit at once, as SMs come in groups that four does not divide.
  const bool stays = fma ? config.splits == 1 : direct_output && g.cluster <= 2;
  const int wave = std::max(1, hardware.sm_count * config.residents / g.cluster);
  g.schedule.workers = stays ? std::min(wave, g.schedule.units) : g.schedule.units;
  if (!place_buffers(g, product.mode, config, hardware.shared_budget(config.residents), direct_output))
    return {};
  if (!fma || config.residents < gemm::fma_blocks_per_sm) limit_residents(g, config, hardware);
  pipe.prefetch = plan_prefetch(product, config, g.schedule, wave, hardware);
  g.ctas = int64_t{g.schedule.workers} * g.cluster;
  return g;
}

std::optional<Geometry> lay_out_gemv(const Product& product, const Config& config) {
  const gemm::Problem& p = product.problem;
  if (p.window.enabled || p.a.access != Access::vectors || p.b.access != Access::vectors) return {};
  Geometry g{.schedule = schedule_tiles(product, config.rows, config.columns, band_height),
             .threads = gemm::gemv_threads};
  g.schedule.splits = divisor(config.splits);
  g.ctas = g.schedule.tiles;
  return g;
}

std::optional<Geometry> lay_out_depthwise(const Product& product, const Config& config) {
  const gemm::Problem& p = product.problem;
  if (!p.window.enabled || p.window.channels.value != 1 || config.staging != Staging::none) return {};
  Product joined = product;
  joined.problem.n *= product.batches.inner;
  joined.batches = {1, 1};
  Geometry g{.schedule = schedule_tiles(joined, gemm::depthwise_rows, gemm::depthwise_columns, 1),
             .threads = gemm::depthwise_threads};
  g.ctas = g.schedule.tiles;
  return g;
}

}  // namespace

gemm::Schedule schedule_tiles(const Product& product, int rows, int columns, int band) {
  const int64_t down = ceil_div(product.problem.m, rows);
  const int64_t across = ceil_div(product.problem.n, columns);
  const int64_t band_rows = std::min<int64_t>(band, down);
  const int64_t last_band = (down - 1) / band_rows;
  const auto tiles = static_cast<int>(count_patches(product, rows, columns));
  return {.tiles = tiles,
          .batch_tiles = divisor(down * across),
          .inner_batch = divisor(product.batches.inner),
          .band_tiles = divisor(band_rows * across),
          .band_rows = divisor(band_rows),
          .last_band_rows = divisor(down - last_band * band_rows),
          .last_band = static_cast<int>(last_band),
          .units = tiles,
          .sharing = {.first_tile = tiles}};
}

int64_t count_tiles(const Product& product, const Config& config) {
  return count_patches(product, config.rows * config.cluster_rows,
                       tile_columns(product, config) * config.cluster_columns);
}

int64_t k_blocks_of(const Product& product, Family family) {
  gemm::Pipeline unused;
  return family == Family::hopper ? slice_k(product, unused) : flat_k_blocks(product);
}

std::optional<Geometry> lay_out(const Product& product, const Config& config, const Hardware& hardware) {
  if (count_tiles(product, config) > INT32_MAX / 8 / config.splits) return {};
  switch (config.family) {
    case Family::tiled: return lay_out_tiled(product, config, hardware);
    case Family::pipelined: return lay_out_pipelined(product, config, hardware);
    case Family::hopper: return lay_out_hopper(product, config, hardware);
    case Family::gemv: return lay_out_gemv(product, config);
    case Family::depthwise: return lay_out_depthwise(product, config);
  }
  return {};
}

}  // namespace barecuda::builtin
