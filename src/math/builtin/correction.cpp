#include "math/builtin/correction.hpp"

#include <algorithm>
#include <cmath>

#include "math/builtin/estimate.hpp"

namespace barecuda::builtin {

Features features_of(const Staged& staged, const Config& config, const Geometry& geometry,
                     const Hardware& hardware) {
  const Product& product = staged.product;
  const gemm::Problem& p = product.problem;
  const gemm::Schedule& schedule = geometry.schedule;
  const double microseconds =
      fitted_estimate(staged, config, geometry, hardware, fitted_costs, Neighbours::same);
  const double sm_microseconds = microseconds * hardware.sm_count;
  const double units = std::max(real(schedule.units) * geometry.cluster, real(geometry.ctas));
  const double per_sm = units / hardware.sm_count;
  const int64_t down = ceil_div(p.m, config.rows);
  const int64_t across = ceil_div(p.n, config.columns);
  const auto list = [](auto... values) {
    static_assert(sizeof...(values) == std::tuple_size_v<Features>);
    return Features{static_cast<float>(values)...};
  };
  return list(
      // The kernel
      config.family == Family::hopper, config.family == Family::gemv, config.rows, config.columns,
      config.rows * config.columns, config.splits, config.streams, config.residents, config.cluster_rows,
      config.cluster_columns, geometry.cluster, schedule.stages, geometry.partial_bytes != 0,
      copied_bytes(staged) != 0, config.staging == Staging::fold, geometry.pipeline.slice_bytes,
      // The work
      product.element_bytes(), product.mode == Mode::fp32, product.mode == Mode::tf32x3,
      p.window.enabled ? p.window.taps.value : 0, product.adds_c,
      p.epilogue.activation > gemm::Function::relu, p.a.access == Access::vectors,
      p.b.access == Access::vectors, p.b.access == Access::column_vectors,
      p.epilogue.access == Access::vectors, int64_t{p.k} * product.element_bytes() % 1024 == 0,
      // How the one covers the other
      down, across, down % 2, across % 2, real(p.m) / real(down * config.rows),
      real(p.n) / real(across * config.columns), schedule.split_blocks, per_sm, per_sm / std::ceil(per_sm),
      real(geometry.ctas) / hardware.sm_count / config.residents,
      // What the model makes of it, and the rates that this implies
      microseconds, memory_bytes(product) / sm_microseconds,
      real(p.m) * p.n * p.k * real(product.batch_count() * product.element_bytes()) / sm_microseconds,
      units * schedule.split_blocks * (config.rows + config.columns) / sm_microseconds);
}

double correction(const Features& features, std::span<const Tree> trees) {
  int sum = 0;
  for (const Tree& tree : trees) sum += tree.leaves[tree.leaf_of(features)];
  // This is close to the exponential, which C libraries round differently.
  const double logarithm = std::clamp(sum * Tree::leaf_unit, -0.5, 0.5);
  return (2 + logarithm) / (2 - logarithm);
}

}  // namespace barecuda::builtin
