// The rule of the `sm90a` tier, whose constants tools/dev/rule fits to timings.
#include <algorithm>
#include <cmath>

#include "math/builtin/estimate.hpp"

namespace barecuda::builtin {
namespace {

/// The clock that an H100 holds under load, which is what the fitted cycles mean.
constexpr double cycles_per_microsecond = 1750;
/// A pair of CTAs that share their loads often wins by a few percent when one kernel repeats, and loses that
/// in a chain of different ones. This is set from whole models.
constexpr double pair_margin = 1.05;

double gemv_cycles(const Product& product, const Config& config, const Geometry& g, const Hardware& hardware,
                   const SharedCosts& costs) {
  const double per_sm = std::ceil(real(g.ctas) / hardware.sm_count);
  const double k = product.problem.k;
  const double trips =
      std::ceil(k * product.element_bytes() / ((config.rows == 1 ? 2048.0 : 1024.0) * config.splits));
  const double waves = std::ceil(per_sm / gemm::gemv_blocks_per_sm(config.rows));
  const double per_product =
      costs.gemv_per_product + (product.element_bytes() == 2 ? costs.gemv_per_half : 0);
  const double arithmetic = per_sm * k * config.columns * (config.rows + 1) * per_product;
  const double from_l2 = per_sm * k * config.columns * product.element_bytes() / costs.l2_rate;
  return (config.splits - 1) * costs.gemv_split + per_sm * costs.gemv_block +
         overlapped(overlapped(waves * (costs.gemv_wave + trips * costs.gemv_trip), arithmetic), from_l2);
}

/// Blocks that start early go wherever the kernel before has left room, so an SM may get one more than its
/// share. This weighs that risk. Behind the small blocks of a copy it is certain. Otherwise it is set from
/// whole models, where it hurts most in convolutions and in the modes that arithmetic limits.
double crowding_of(const Staged& staged, Neighbours neighbours) {
  if (staged.input.vectors != 0) return 1;
  if (neighbours == Neighbours::same) return 0;
  const Product& product = staged.product;
  const bool arithmetic = product.mode == Mode::fp32 || product.mode == Mode::tf32x3;
  return arithmetic || product.problem.window.enabled ? 0.7 : 0.1;
}

double mean_blocks(const gemm::Schedule& s) {
  if (s.sharing.straddles == 0) return s.split_blocks;
  const double rounds = std::ceil(real(s.sharing.first_tile) / s.workers);
  return (rounds * s.k_blocks + s.sharing.share.value) / (rounds + 1);
}

/// The time of a tiled or Hopper kernel, built up from the time of one step on one SM.
class TileModel {
 public:
  TileModel(const Product& product, const Config& config, const Geometry& geometry, const Hardware& hardware,
            const Costs& costs)
      : product_(product),
        config_(config),
        g_(geometry),
        hardware_(hardware),
        shared_(costs.shared),
        costs_(family_costs(costs)),
        blocks_(mean_blocks(geometry.schedule)),
        late_(2 * real(g_.ctas) > usable_sms() * config.residents),
        prefetched_(late_ ? 0 : g_.pipeline.prefetch.bytes / blocks_ / gemm::k_block_bytes) {}

  [[nodiscard]] double cycles(double memory, double crowding) const {
    // In stream-K after whole waves, the shares take a wave's time even if they are few.
    const gemm::Schedule& s = g_.schedule;
    const double units =
        real(config_.streams && hopper() ? round_up(s.units, s.workers) : s.units) * g_.cluster;
    const double mean = units / usable_sms();
    const double per_sm = std::ceil(mean);
    double on_sm = sm_cycles(per_sm) * (1 - (mean > 1 ? shared_.idle_sm_relief * (1 - mean / per_sm) : 0));
    if (config_.residents > per_sm) on_sm += crowding * std::min(1.0, mean) * (sm_cycles(per_sm + 1) - on_sm);

    if (config_.streams) on_sm += shared_.straddle * (last_epilogue() + costs_.next_tile);

    const double start = costs_.launch + (late_ ? costs_.blocked_launch : 0) +
                         (g_.cluster > 1 ? shared_.cluster_start : 0) +
                         (config_.cluster_size() > 2 ? shared_.large_cluster_start : 0);
    const double loaders = units + (late_ ? shared_.late_packing * (per_sm * usable_sms() - units) : 0);
    const double idle = 1 - std::min(1.0, units / hardware_.sm_count);
    const double readers = std::ceil(real(product_.problem.m) / (config_.rows * config_.cluster_rows));
    const double exposed = memory * (1 - shared_.early_memory * prefetched_) *
                           (1 + shared_.idle_memory * idle + shared_.shared_misses * (1 - 1 / readers));
    const double total =
        start + overlapped(overlapped(on_sm, loaders * l2_cycles()), exposed) + last_epilogue();
    // What a block prefetches still takes memory's time, from the kernel before it.
    return prefetched_ > 0 ? overlapped(total, memory) : total;
  }

 private:
  [[nodiscard]] bool hopper() const { return config_.family == Family::hopper; }
  [[nodiscard]] double rows() const { return std::min(config_.rows, product_.problem.m); }
  [[nodiscard]] double area() const { return real(config_.rows) * config_.columns; }
  [[nodiscard]] double warpgroups() const {
    return hopper() && product_.mode != Mode::fp32 ? real(config_.rows) / gemm::warpgroup_rows : 1;
  }

  [[nodiscard]] TileCosts family_costs(const Costs& costs) const {
    if (product_.mode == Mode::fp32) return hopper() ? costs.hopper_fma : costs.fma;
    if (hopper()) return product_.mode == Mode::tf32x3 ? costs.split_wgmma : costs.wgmma;

    TileCosts mma = costs.mma;
    if (product_.mode == Mode::tf32x3) mma.per_sum *= 4;
    return mma;
  }

  /// SMs come in groups of about 16, and a cluster must lie within one.
  [[nodiscard]] double usable_sms() const {
    if (g_.cluster <= 2 || hardware_.sm_count < 16) return hardware_.sm_count;
    const int groups = hardware_.sm_count / 16;
    const int blocks = 16 * config_.residents / g_.cluster * g_.cluster;
    return shared_.cluster_fill * groups * blocks / config_.residents;
  }

  /// Of the whole L2, for one block's tile. Requests of nearby SMs for the same line are served together.
  [[nodiscard]] double l2_cycles() const {
    const bool neighbours =
        !config_.streams && config_.cluster_size() == 1 && g_.schedule.band_rows.value > 1;
    const double repeated = config_.splits > 1
                                ? shared_.split_neighbour
                                : shared_.neighbour_load + (late_ ? shared_.late_neighbour : 0);
    const double a = rows() / config_.cluster_columns * (config_.splits > 1 ? shared_.split_input : 1);
    const double b = config_.columns * (neighbours ? repeated : 1) / config_.cluster_rows;
    return (a + b) * blocks_ * gemm::k_block_bytes / (shared_.l2_rate * hardware_.sm_count);
  }

  [[nodiscard]] double step_loads() const {
    const gemm::Problem& p = product_.problem;
    double a = (p.window.enabled ? costs_.unfolded : 1) * costs_.per_a_row;
    double b = config_.columns * costs_.per_b_row;
    if (hopper()) {
      a *= g_.pipeline.a_box_rows * (config_.cluster_columns == 1 ? 1 : 2 * shared_.shared_load);
      b *= config_.cluster_rows == 1 ? 1 : shared_.shared_load;
      return (a + b) * (g_.pipeline.slice_bytes == gemm::k_block_bytes ? 1 : shared_.half_slices);
    }

    const double scalar = shared_.scalar_load * (product_.element_bytes() == 2 ? 3 : 1);
    return a * config_.rows * (p.a.access == Access::vectors ? 1 : scalar) +
           b * (product_.mode == Mode::fp32 ? (p.b.access == Access::column_vectors ? shared_.column_load : 1)
                                            : (p.b.access == Access::vectors ? 1 : scalar));
  }

  /// For each of the blocks that share an SM. TMA loads while the warps multiply; a tiled
  /// kernel's threads do both.
  [[nodiscard]] double step(double together) const {
    const double loads =
        step_loads() *
        (product_.problem.b.access == Access::column_vectors && hopper() ? shared_.panel_load : 1);
    const double arithmetic = area() * costs_.per_sum + config_.rows * costs_.per_row + costs_.per_step;
    const double busy = hopper() ? overlapped(arithmetic, loads) : arithmetic + loads;
    const double alone = costs_.step_latency + (config_.cluster_size() > 1 ? shared_.shared_step : 0) +
                         costs_.lone_slowdown * (hopper() ? arithmetic / warpgroups() : busy);
    const double latency = costs_.load_latency * (1 - shared_.early_latency * prefetched_);
    const double waiting = std::max(alone, latency / (g_.schedule.stages - 1)) / together;
    return std::max(busy, waiting) + shared_.imperfect_overlap * std::min(busy, waiting);
  }

  [[nodiscard]] double last_epilogue() const {
    if (config_.splits > 1 && g_.partial_bytes != 0)
      return rows() * config_.columns * shared_.per_partial_sum;
    const double stored = rows() * config_.columns / config_.splits;
    double per_sum = product_.adds_c ? shared_.per_residual : 0;
    if (g_.pipeline.slabs == 0) per_sum = 4 * per_sum + costs_.per_general_sum;
    if (product_.problem.epilogue.activation > gemm::Function::relu)
      per_sum += product_.element_bytes() == 2 && g_.pipeline.slabs != 0
                     ? shared_.per_quick_gelu * warpgroups()
                     : shared_.per_gelu;
    const double sum =
        costs_.cluster_sum + config_.splits * costs_.per_split + 4 * area() * costs_.cluster_sum_per_byte;
    return stored * (product_.element_bytes() * costs_.per_output_byte + per_sum / warpgroups()) +
           (config_.splits > 1 ? sum : 0);
  }

  /// Up to the last tile's epilogue. Blocks run in rounds of as many as fit, and the last round may be short.
  [[nodiscard]] double sm_cycles(double tiles) const {
    const double together = std::min<double>(tiles, config_.residents);
    const double left_over = std::fmod(tiles, together);
    const double steps =
        (tiles - left_over) * step(together) + (left_over == 0 ? 0 : left_over * step(left_over));
    const bool stays = g_.pipeline.is_persistent();
    const double between = last_epilogue() * (stays || together > 1 ? costs_.hidden_epilogue : 1) +
                           (stays || !hopper() ? costs_.next_tile : costs_.launch) / together;
    // A large cluster starts only once all of its SMs are free.
    return blocks_ * steps +
           (tiles - 1) * (between + (g_.cluster > 2 ? shared_.cluster_turnover / together : 0));
  }

  const Product& product_;
  const Config& config_;
  const Geometry& g_;
  const Hardware& hardware_;
  const SharedCosts& shared_;
  TileCosts costs_;
  double blocks_;      ///< Of k, in each unit.
  bool late_;          ///< Not every block finds room beside a kernel like this one.
  double prefetched_;  ///< The share of the operands that arrives while the kernel before runs.
};

}  // namespace

double fitted_estimate(const Staged& staged, const Config& config, const Geometry& geometry,
                       const Hardware& hardware, const Costs& costs, Neighbours neighbours) {
  const Product& product = staged.product;
  const SharedCosts& shared = costs.shared;
  const double memory = memory_bytes(product) / (shared.memory_rate * hardware.sm_count);
  double cycles = shared.gemv_launch;
  if (config.family == Family::depthwise) {
    const gemm::Problem& p = product.problem;
    cycles += overlapped(memory, real(p.m) * p.n * p.k * product.batches.inner / (8.0 * hardware.sm_count));
  } else if (config.family == Family::gemv) {
    cycles += overlapped(memory, gemv_cycles(product, config, geometry, hardware, shared));
  } else {
    cycles = TileModel(product, config, geometry, hardware, costs)
                 .cycles(memory * (staged.input.vectors != 0 ? shared.copied_memory : 1),
                         crowding_of(staged, neighbours));
  }
  if (const double copied = copied_bytes(staged); copied != 0)
    cycles += shared.repack_launch + copied / (shared.repack_rate * hardware.sm_count);
  if (geometry.partial_bytes != 0)
    cycles += shared.reduce_launch +
              partial_traffic(product, config, geometry) / (shared.reduce_rate * hardware.sm_count);
  if (neighbours == Neighbours::different && config.cluster_size() == 2) cycles *= pair_margin;
  return cycles / cycles_per_microsecond;
}

}  // namespace barecuda::builtin
