#include "math/builtin/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace barecuda::builtin {
namespace {

constexpr double kCyclesPerMicrosecond = 1750;

/// Bytes that the whole GPU moves in a cycle, for each of its SMs.
constexpr double kMemoryRate = 11.5;
constexpr double kL2Rate = 36;
constexpr double kRepackRate = 7;

/// Cycles.
constexpr double kRepackLaunch = 2500;
constexpr double kReduceLaunch = 4000;
constexpr double kClusterStart = 500;
constexpr double kClusterSum = 500;
constexpr double kClusterSumPerByte = 0.03;
constexpr double kCrowdedStart = 800;

/// What a tile costs in one family of kernels, in cycles. A step is one block of k.
struct Costs {
  double launch;
  double per_sum;    ///< A step's arithmetic, for each element of the tile.
  double per_row;    ///< The same, for each of its rows.
  double per_a_row;  ///< A step's loads.
  double per_b_row;
  double step_latency;  ///< What a step leaves idle, unless another block fills it.
  double load_latency;  ///< Shared between the stages.
  double tile_latency;  ///< Before the first step and after the last.
  double per_output_byte;
};

constexpr Costs kFma{2500, 0.27, 1, 2, 4, 200, 1200, 2500, 0.03};
constexpr Costs kMma{2500, 0.06, 0, 3, 3, 200, 1200, 2000, 0.03};
constexpr Costs kWgmma{2500, 0.031, 0.3, 2.2, 2.2, 80, 1500, 900, 0.025};
constexpr Costs kSplitWgmma{2500, 0.095, 1.5, 2.6, 5, 350, 1500, 900, 0.025};

constexpr double kClusterFill = 0.94;
constexpr double kImperfectOverlap = 0.1;
constexpr double kScalarLoadFactor = 4;
constexpr double kUnfoldedLoadFactor = 1.1;
constexpr double kSharedLoadFactor = 1;
constexpr double kGeneralEpilogueFactor = 2;
constexpr double kHiddenEpilogueFactor = 0.5;
constexpr double kGemvLaunch = 1800;
constexpr double kGemvPerProduct = 0.016;
constexpr double kGemvTrip = 700;

/// Limits that overlap, though never perfectly. Roots round alike in every C library, so plans do too.
double overlapped(double a, double b) { return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b)); }

double real(int64_t value) { return static_cast<double>(value); }

double memory_cycles(const Product& product, const Machine& machine) {
  const gemm::Problem& p = product.problem;
  const gemm::Window& w = p.window;
  const double reuse = w.enabled ? std::max(1.0, real(w.taps.value) / w.x.stride / w.y.stride) : 1;
  const double elements = real(p.m) * p.k / reuse + real(p.n) * p.k + real(p.m) * p.n;
  return elements * real(product.batch_count() * product.element_bytes()) / (kMemoryRate * machine.sm_count);
}

/// SMs come in groups of about 16, and a cluster must lie within one.
double usable_sms(const Geometry& g, const Choice& choice, const Machine& machine) {
  if (g.cluster <= 2 || machine.sm_count < 16) return machine.sm_count;
  const int groups = machine.sm_count / 16;
  const int blocks = 16 * choice.residents / g.cluster * g.cluster;
  return kClusterFill * groups * blocks / choice.residents;
}

double gemv_cycles(const Product& product, const Choice& choice, const Geometry& g, const Machine& machine) {
  const double per_sm = std::ceil(real(g.blocks) / machine.sm_count);
  const double k = product.problem.k;
  const double trips =
      std::ceil(k * product.element_bytes() / ((choice.rows == 1 ? 2048.0 : 1024.0) * choice.splits));
  const double waves = std::ceil(per_sm / gemm::gemv_blocks_per_sm(choice.rows));
  const double arithmetic = per_sm * k * choice.columns * (choice.rows + 1) * kGemvPerProduct;
  const double from_l2 = per_sm * k * choice.columns * product.element_bytes() / kL2Rate;
  return kGemvLaunch + overlapped(overlapped(waves * trips * kGemvTrip, arithmetic), from_l2);
}

Costs costs_of(Mode mode, Family family) {
  if (family == Family::hopper) return mode == Mode::tf32x3 ? kSplitWgmma : kWgmma;
  Costs costs = mode == Mode::fp32 ? kFma : kMma;
  if (mode == Mode::tf32x3) costs.per_sum *= 4;
  return costs;
}

/// One block's loads in one step, as rows of A and of B, weighted by how they come.
std::pair<double, double> loaded_rows(const Product& product, const Choice& choice, const Geometry& g) {
  const gemm::Problem& p = product.problem;
  const double unfolded = p.window.enabled ? kUnfoldedLoadFactor : 1;
  if (choice.family == Family::hopper) {
    return {g.pipeline.a_box_rows * unfolded * (choice.cluster_columns == 1 ? 1 : 2 * kSharedLoadFactor),
            choice.columns * (choice.cluster_rows == 1 ? 1 : kSharedLoadFactor)};
  }
  const double scalar = kScalarLoadFactor * (product.element_bytes() == 2 ? 3 : 1);
  return {choice.rows * unfolded * (p.a.access == Access::vectors ? 1 : scalar),
          choice.columns * (p.b.access == Access::vectors || product.mode == Mode::fp32 ? 1 : scalar)};
}

double tile_cycles(const Product& product, const Choice& choice, const Geometry& g, const Machine& machine) {
  const Costs costs = costs_of(product.mode, choice.family);
  const bool hopper = choice.family == Family::hopper;
  const double units = real(g.schedule.tiles) * choice.splits * choice.cluster_size();
  const double per_sm = std::ceil(units / usable_sms(g, choice, machine));
  const double together = std::min<double>(per_sm, choice.residents);
  const double area = real(choice.rows) * choice.columns;

  // The copy engine loads while the tensor cores work; a tiled kernel's threads do both.
  const auto [a_rows, b_rows] = loaded_rows(product, choice, g);
  const double loads = a_rows * costs.per_a_row + b_rows * costs.per_b_row;
  const double arithmetic = area * costs.per_sum + choice.rows * costs.per_row;
  const double busy = hopper ? overlapped(arithmetic, loads) : arithmetic + loads;
  const double alone = costs.step_latency + (hopper ? arithmetic * gemm::kWarpgroupRows / choice.rows : busy);
  const double waiting = std::max(alone, costs.load_latency / (g.schedule.stages - 1)) / together;
  const double step = std::max(busy, waiting) + kImperfectOverlap * std::min(busy, waiting);

  const double stored =
      real(std::min(choice.rows, product.problem.m)) * choice.columns * product.element_bytes();
  double ends = costs.tile_latency + stored / choice.splits * costs.per_output_byte *
                                         (g.pipeline.slabs == 0 ? kGeneralEpilogueFactor : 1);
  if (choice.splits > 1) ends += kClusterSum + 4 * area * kClusterSumPerByte;
  const double later_ends = ends * (g.pipeline.slab_offset != 0 ? kHiddenEpilogueFactor : 1) / together;
  const double on_sm = per_sm * g.schedule.split_blocks * step + ends + (per_sm - 1) * later_ends;

  const double from_l2 = units * g.schedule.split_blocks * gemm::kBlockBytes *
                         (real(std::min(choice.rows, product.problem.m)) / choice.cluster_columns +
                          real(choice.columns) / choice.cluster_rows);
  // The next kernel's blocks start early wherever there is room, which can leave them unevenly spread.
  const double crowding =
      choice.residents > per_sm ? kCrowdedStart * (choice.residents - per_sm) / choice.residents : 0;
  return costs.launch + (g.cluster > 1 ? kClusterStart : 0) + crowding +
         overlapped(on_sm, from_l2 / (kL2Rate * machine.sm_count));
}

}  // namespace

double estimate(const Staged& staged, const Choice& choice, const Geometry& geometry,
                const Machine& machine) {
  const Product& product = staged.product;
  double cycles = memory_cycles(product, machine);
  if (choice.family == Family::depthwise) {
    const gemm::Problem& p = product.problem;
    const double products = real(p.m) * p.n * p.k * product.batches.inner;
    cycles = overlapped(cycles, kGemvLaunch + products / (8.0 * machine.sm_count));
  } else if (choice.family == Family::gemv) {
    cycles = overlapped(cycles, gemv_cycles(product, choice, geometry, machine));
  } else {
    cycles = overlapped(cycles, tile_cycles(product, choice, geometry, machine));
  }
  // Filters are taken to be prepared once.
  const int64_t copied =
      bytes_of(staged.input) + (product.problem.window.enabled ? 0 : bytes_of(staged.weights));
  if (copied != 0) cycles += kRepackLaunch + real(copied) / (kRepackRate * machine.sm_count);
  if (geometry.partial_bytes != 0) {
    cycles += kReduceLaunch + real(geometry.partial_bytes) / (kRepackRate * machine.sm_count);
  }
  return cycles / kCyclesPerMicrosecond;
}

}  // namespace barecuda::builtin
