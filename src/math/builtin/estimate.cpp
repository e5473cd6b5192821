#include "math/builtin/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace barecuda::builtin {
namespace {

constexpr double kCyclesPerMicrosecond = 1750;
constexpr double kReduceLaunch = 4000;

/// Limits that overlap, though never perfectly. Roots round alike in every C library, so plans do too.
double overlapped(double a, double b) { return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b)); }

double real(int64_t value) { return static_cast<double>(value); }

double memory_bytes(const Product& product) {
  const gemm::Problem& p = product.problem;
  const gemm::Window& w = p.window;
  const double reuse = w.enabled ? std::max(1.0, real(w.taps.value) / w.x.stride / w.y.stride) : 1;
  const double elements =
      real(p.m) * p.k / reuse + real(p.n) * p.k + real(p.m) * p.n * (product.adds_c ? 2 : 1);
  return elements * real(product.batch_count() * product.element_bytes());
}

double gemv_cycles(const Product& product, const Choice& choice, const Geometry& g, const Target& target,
                   const SharedCosts& costs) {
  const double per_sm = std::ceil(real(g.blocks) / target.sm_count);
  const double k = product.problem.k;
  const double trips =
      std::ceil(k * product.element_bytes() / ((choice.rows == 1 ? 2048.0 : 1024.0) * choice.splits));
  const double waves = std::ceil(per_sm / gemm::gemv_blocks_per_sm(choice.rows));
  const double per_product =
      costs.gemv_per_product + (product.element_bytes() == 2 ? costs.gemv_per_half : 0);
  const double arithmetic = per_sm * k * choice.columns * (choice.rows + 1) * per_product;
  const double from_l2 = per_sm * k * choice.columns * product.element_bytes() / costs.l2_rate;
  return (choice.splits - 1) * costs.gemv_split + per_sm * costs.gemv_block +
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

/// The time of a tiled or Hopper kernel, built up from the time of one step on one SM.
class TileModel {
 public:
  TileModel(const Product& product, const Choice& choice, const Geometry& geometry, const Target& target,
            const Costs& costs)
      : product_(product),
        choice_(choice),
        g_(geometry),
        machine_(target),
        shared_(costs.shared),
        costs_(family_costs(costs)),
        late_(target.generation == Generation::sm90a &&
              2 * real(g_.blocks) > usable_sms() * choice.residents),
        prefetched_(late_ ? 0
                          : g_.pipeline.prefetch.bytes / real(g_.schedule.split_blocks) / gemm::kBlockBytes) {
  }

  [[nodiscard]] double cycles(double memory, double crowding) const {
    const double units = real(g_.schedule.tiles) * choice_.splits * choice_.cluster_size();
    const double mean = units / usable_sms();
    const double per_sm = std::ceil(mean);
    double on_sm = sm_cycles(per_sm) * (1 - (mean > 1 ? shared_.idle_sm_relief * (1 - mean / per_sm) : 0));
    if (choice_.residents > per_sm && machine_.generation == Generation::sm90a)
      on_sm += crowding * std::min(1.0, mean) * (sm_cycles(per_sm + 1) - on_sm);

    const double start =
        costs_.launch + (late_ ? costs_.blocked_launch : 0) + (g_.cluster > 1 ? shared_.cluster_start : 0);
    const double loaders = units + (late_ ? shared_.late_packing * (per_sm * usable_sms() - units) : 0);
    const double exposed = memory * (1 - shared_.early_memory * prefetched_);
    const double total =
        start + overlapped(overlapped(on_sm, loaders * l2_cycles()), exposed) + last_epilogue();
    // What a block prefetches still takes memory's time, from the kernel before it.
    return prefetched_ > 0 ? overlapped(total, memory) : total;
  }

 private:
  [[nodiscard]] bool hopper() const { return choice_.family == Family::hopper; }
  [[nodiscard]] double rows() const { return std::min(choice_.rows, product_.problem.m); }
  [[nodiscard]] double area() const { return real(choice_.rows) * choice_.columns; }
  [[nodiscard]] double warpgroups() const {
    return hopper() && product_.mode != Mode::fp32 ? real(choice_.rows) / gemm::kWarpgroupRows : 1;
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
    if (g_.cluster <= 2 || machine_.sm_count < 16) return machine_.sm_count;
    const int groups = machine_.sm_count / 16;
    const int blocks = 16 * choice_.residents / g_.cluster * g_.cluster;
    return shared_.cluster_fill * groups * blocks / choice_.residents;
  }

  /// Of the whole L2, for one block's tile. Requests of nearby SMs for the same line are served together.
  [[nodiscard]] double l2_cycles() const {
    const bool neighbours = g_.cluster == 1 && g_.schedule.band_rows.value > 1;
    const double repeated = shared_.neighbour_load + (late_ ? shared_.late_neighbour : 0);
    const double a = rows() / choice_.cluster_columns;
    const double b = choice_.columns * (neighbours ? repeated : 1) / choice_.cluster_rows;
    return (a + b) * g_.schedule.split_blocks * gemm::kBlockBytes / (shared_.l2_rate * machine_.sm_count);
  }

  [[nodiscard]] double step_loads() const {
    const gemm::Problem& p = product_.problem;
    double a = (p.window.enabled ? costs_.unfolded : 1) * costs_.per_a_row;
    double b = choice_.columns * costs_.per_b_row;
    if (hopper()) {
      a *= g_.pipeline.a_box_rows * (choice_.cluster_columns == 1 ? 1 : 2 * shared_.shared_load);
      b *= choice_.cluster_rows == 1 ? 1 : shared_.shared_load;
      return (a + b) * (g_.pipeline.slice_bytes == gemm::kBlockBytes ? 1 : shared_.half_slices);
    }
    const double scalar = shared_.scalar_load * (product_.element_bytes() == 2 ? 3 : 1);
    return a * choice_.rows * (p.a.access == Access::vectors ? 1 : scalar) +
           b * (p.b.access == Access::vectors || product_.mode == Mode::fp32 ? 1 : scalar);
  }

  /// For each of the blocks that share an SM. The copy engine loads while the warps multiply; a tiled
  /// kernel's threads do both.
  [[nodiscard]] double step(double together) const {
    const double loads = step_loads();
    const double arithmetic = area() * costs_.per_sum + choice_.rows * costs_.per_row + costs_.per_step;
    const double busy = hopper() ? overlapped(arithmetic, loads) : arithmetic + loads;
    const double alone = costs_.step_latency + (choice_.cluster_size() > 1 ? shared_.shared_step : 0) +
                         costs_.lone_slowdown * (hopper() ? arithmetic / warpgroups() : busy);
    const double latency = costs_.load_latency * (1 - shared_.early_latency * prefetched_);
    const double waiting = std::max(alone, latency / (g_.schedule.stages - 1)) / together;
    return std::max(busy, waiting) + shared_.imperfect_overlap * std::min(busy, waiting);
  }

  [[nodiscard]] double last_epilogue() const {
    const double stored = rows() * choice_.columns / choice_.splits;
    double per_sum = product_.adds_c ? shared_.per_residual : 0;
    if (g_.pipeline.slabs == 0) per_sum = 4 * per_sum + costs_.per_general_sum;
    // The cost was fitted to `erff`. What 16-bit products use has under half of its instructions.
    if (product_.problem.epilogue.activation > gemm::Function::relu)
      per_sum += shared_.per_gelu * (product_.element_bytes() == 2 ? 0.5 : 1);
    const double sum =
        costs_.cluster_sum + choice_.splits * costs_.per_split + 4 * area() * costs_.cluster_sum_per_byte;
    return stored * (product_.element_bytes() * costs_.per_output_byte + per_sum / warpgroups()) +
           (choice_.splits > 1 ? sum : 0);
  }

  /// Up to the last tile's epilogue. Blocks run in rounds of as many as fit, and the last round may be short.
  [[nodiscard]] double sm_cycles(double tiles) const {
    const double together = std::min<double>(tiles, choice_.residents);
    const double left_over = std::fmod(tiles, together);
    const double steps =
        (tiles - left_over) * step(together) + (left_over == 0 ? 0 : left_over * step(left_over));
    const bool stays = g_.pipeline.slab_offset != 0;
    const double between = last_epilogue() * (stays || together > 1 ? costs_.hidden_epilogue : 1) +
                           (stays || !hopper() ? costs_.next_tile : costs_.launch) / together;
    return g_.schedule.split_blocks * steps + (tiles - 1) * between;
  }

  const Product& product_;
  const Choice& choice_;
  const Geometry& g_;
  const Target& machine_;
  const SharedCosts& shared_;
  TileCosts costs_;
  bool late_;          ///< Not every block finds room beside a kernel like this one.
  double prefetched_;  ///< The share of the operands that arrives while the kernel before runs.
};

}  // namespace

double estimate(const Staged& staged, const Choice& choice, const Geometry& geometry, const Target& target,
                const Costs& costs, Neighbours neighbours) {
  const Product& product = staged.product;
  const SharedCosts& shared = costs.shared;
  const double memory = memory_bytes(product) / (shared.memory_rate * target.sm_count);
  double cycles = shared.gemv_launch;
  if (choice.family == Family::depthwise) {
    const gemm::Problem& p = product.problem;
    cycles += overlapped(memory, real(p.m) * p.n * p.k * product.batches.inner / (8.0 * target.sm_count));
  } else if (choice.family == Family::gemv) {
    cycles += overlapped(memory, gemv_cycles(product, choice, geometry, target, shared));
  } else {
    cycles = TileModel(product, choice, geometry, target, costs)
                 .cycles(memory * (staged.input.vectors != 0 ? shared.copied_memory : 1),
                         crowding_of(staged, neighbours));
  }
  // Filters are taken to be prepared once.
  const int64_t copied =
      bytes_of(staged.input) + (product.problem.window.enabled ? 0 : bytes_of(staged.weights));
  if (copied != 0) cycles += shared.repack_launch + real(copied) / (shared.repack_rate * target.sm_count);
  if (geometry.partial_bytes != 0) {
    cycles += kReduceLaunch + real(geometry.partial_bytes) / (shared.repack_rate * target.sm_count);
  }
  return cycles / kCyclesPerMicrosecond;
}

}  // namespace barecuda::builtin
