// The rule of the portable tiers. Times are in cycles, and each is some work divided by a rate of the GPU.
#include <algorithm>
#include <cmath>

#include "math/builtin/estimate.hpp"

namespace barecuda::builtin {
namespace {

// These change little from Turing to Blackwell. Rates are those of one SM.
constexpr double shared_bytes_per_cycle = 128;
constexpr double l2_bytes_per_cycle = 32;
constexpr double stored_bytes_per_cycle = 16;
constexpr double load_latency = 900;
constexpr double barrier_latency = 150;
constexpr double usable_memory_share = 0.85;

double launch_cycles(const Hardware& hardware) {
  return (hardware.has_dependent_launch() ? 1.0 : 2.0) * hardware.cycles_per_microsecond;
}

/// What one CTA asks of its SM for a block of k: the arithmetic, the fragments from shared memory, and the
/// copies.
double block_cycles(const Product& product, const Config& config, const Hardware& hardware) {
  const gemm::Problem& p = product.problem;
  const double products = real(config.rows) * config.columns * gemm::k_block_bytes / product.element_bytes();
  // TF32 runs at half the rate of FP16, and tf32x3 multiplies three times.
  const double slowdown = product.element_bytes() / 2.0 * (product.mode == Mode::tf32x3 ? 3 : 1);
  const double arithmetic = product.mode == Mode::fp32
                                ? products / hardware.fma_products_per_cycle
                                : products * slowdown / hardware.tensor_products_per_cycle;
  const gemm::PipelinedTile tile{config.rows, config.columns};
  const double from_l2 =
      real(std::min(config.rows, p.m) + config.columns) * gemm::k_block_bytes / l2_bytes_per_cycle;
  if (config.family == Family::pipelined) {
    const double fragments =
        tile.threads() / 32.0 * (tile.warp_rows() + tile.warp_columns()) * gemm::k_block_bytes;
    return overlapped(overlapped(arithmetic, (fragments + tile.stage_bytes()) / shared_bytes_per_cycle),
                      from_l2);
  }
  // The tiled kernel's threads copy and then multiply. A row costs them more if it comes element by element.
  const auto row_cycles = [&](bool vectors) { return vectors ? 4.0 : 32.0 / product.element_bytes(); };
  const Access b_vectors = product.mode == Mode::fp32 ? Access::column_vectors : Access::vectors;
  return overlapped(arithmetic + config.rows * row_cycles(p.a.access == Access::vectors) +
                        config.columns * row_cycles(p.b.access == b_vectors),
                    from_l2);
}

/// The busiest SM's time. Its CTAs run in waves, and those of a wave fill each other's waits.
double tile_cycles(const Product& product, const Config& config, const Geometry& g,
                   const Hardware& hardware) {
  const gemm::Schedule& s = g.schedule;
  const double busy = block_cycles(product, config, hardware);
  const double wait = barrier_latency + (s.stages == 1 && config.family == Family::tiled ? load_latency : 0);
  // Each of an SM's four schedulers needs a warp.
  const double alone =
      std::max(busy * std::max(1.0, 128.0 / g.threads) + wait, load_latency / std::max(s.stages - 1, 1));
  const auto on_sm = [&](int units, double blocks, double segments, int output_bytes) {
    const double stores = real(std::min(config.rows, product.problem.m)) * config.columns * output_bytes /
                          stored_bytes_per_cycle;
    const auto wave = [&](double ctas) {
      const double work = ctas * (blocks * busy + segments * stores / 2);
      return ctas == 0 ? 0 : std::max(work, blocks * alone + segments * stores) + segments * 2 * load_latency;
    };
    const int64_t ctas = ceil_div(units, hardware.sm_count);
    const int64_t full_waves = ctas / g.residents;
    return real(full_waves) * wave(g.residents) + wave(real(ctas % g.residents));
  };
  return on_sm(s.sharing.first_tile, s.k_blocks, 1, product.element_bytes()) +
         on_sm(s.units - s.sharing.first_tile, s.sharing.share.value, 1 + s.sharing.straddles, 4);
}

/// Operands that outgrow the L2 come from memory again for each wave, which covers a square patch of D.
double memory_traffic(const Product& product, const Config& config, const Geometry& g,
                      const Hardware& hardware) {
  const gemm::Problem& p = product.problem;
  const double once = memory_bytes(product);
  if (p.window.enabled || once < real(hardware.l2_bytes)) return once;
  const double side = std::sqrt(real(hardware.sm_count) * g.residents * config.rows * config.columns);
  const double rereads =
      real(p.m) * p.n * p.k * real(product.batch_count()) * product.element_bytes() * 2 / side;
  return std::max(once, rereads);
}

/// The direct kernels widen each element and multiply on the FMA units, with one trip to memory in flight.
double direct_cycles(const Product& product, const Config& config, const Geometry& g,
                     const Hardware& hardware) {
  const double ctas = real(ceil_div(g.ctas, hardware.sm_count));
  const double k = product.problem.k;
  const double instructions =
      k * config.columns * (config.rows + 1) * (product.element_bytes() == 2 ? 3 : 1.5);
  const double arithmetic = ctas * instructions / hardware.fma_products_per_cycle;
  if (config.family == Family::depthwise) return 4 * arithmetic;
  const double trips =
      std::ceil(k * product.element_bytes() / ((config.rows == 1 ? 2048.0 : 1024.0) * config.splits));
  const double waves = std::ceil(ctas / gemm::gemv_blocks_per_sm(config.rows));
  const double from_l2 = ctas * k * config.columns * product.element_bytes() / l2_bytes_per_cycle;
  return overlapped(overlapped(arithmetic, from_l2), waves * (trips + 1) * load_latency);
}

}  // namespace

double physical_estimate(const Staged& staged, const Config& config, const Geometry& geometry,
                         const Hardware& hardware) {
  const Product& product = staged.product;
  const double memory_rate = usable_memory_share * hardware.memory_bytes_per_cycle;
  const bool direct = config.family == Family::gemv || config.family == Family::depthwise;
  double cycles = launch_cycles(hardware);
  cycles += direct ? overlapped(direct_cycles(product, config, geometry, hardware),
                                memory_bytes(product) / memory_rate)
                   : overlapped(tile_cycles(product, config, geometry, hardware),
                                memory_traffic(product, config, geometry, hardware) / memory_rate);
  // A copy reads and writes its bytes, and so do the slots with their second kernel.
  for (const double bytes : {copied_bytes(staged), partial_traffic(product, config, geometry)}) {
    if (bytes == 0) continue;
    const double rate =
        2 * bytes < real(hardware.l2_bytes) ? stored_bytes_per_cycle * hardware.sm_count : memory_rate;
    cycles += launch_cycles(hardware) + load_latency + 2 * bytes / rate;
  }
  return cycles / hardware.cycles_per_microsecond;
}

}  // namespace barecuda::builtin
