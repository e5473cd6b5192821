#include "math/builtin/gated.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "core/core.hpp"
#include "math/builtin/lower.hpp"
#include "math/builtin/routine.hpp"
#include "math/lru.hpp"

namespace barecuda::builtin {
namespace {

struct GatedRoutines : detail::Slot {
  detail::Lru<detail::MatmulProblem, detail::RoutinePtr> cache{128};
};

/// `half` is the product by the first half of the weights. Gives null where gating does not pay.
detail::RoutinePtr choose_gated(const Gpu& gpu, const detail::MatmulProblem& half) {
  constexpr double pass_launch_microseconds = 2;
  Product product = lower(half);
  const Hardware hardware = hardware_of(gpu, product.mode);
  if (2 * half.n > max_extent) return nullptr;
  Product plain = product;
  plain.problem.n *= 2;
  plain.problem.epilogue.activation = gemm::Function::none;
  product.problem.epilogue.gated = true;
  const std::vector<Option> fused = options_for(product, hardware);
  const std::vector<Option> apart = options_for(plain, hardware);
  const double pass_bytes = 3.0 * product.problem.m * product.problem.n * product.element_bytes();
  const double pass = pass_launch_microseconds +
                      pass_bytes / hardware.memory_bytes_per_cycle / hardware.cycles_per_microsecond;
  if (fused.empty() || apart.empty() || fused.front().microseconds > apart.front().microseconds + pass)
    return nullptr;
  detail::Ledger::note(
      detail::state_of(gpu), detail::Ledger::List::plans,
      {detail::cat("matmul/builtin ", half, " gated rows=", half.m), to_string(fused.front().config)});
  return make_routine(gpu, product, fused.front(), hardware, {});
}

}  // namespace

bool run_gated(const Stream& stream, const GatedProduct& operands) {
  const auto& [x, weights, bias, out, activation, negative_slope] = operands;
  const auto aligned = [](const AnyView* view) {
    return view->empty() || detail::address_of(view->data()) % gemm::vector_bytes == 0;
  };
  // Rows that overlap, as those of a broadcast do, are gathered by a plan.
  const auto has_rows = [](const AnyView& view) { return view.strides()[0] >= view.shape()[1]; };
  if (x.element_bytes() != 2 || out.dtype() != x.dtype() || x.empty() || !has_rows(x) || !has_rows(weights) ||
      !std::ranges::all_of(std::array{&x, &weights, &bias, &out}, aligned)) {
    return false;
  }
  Matmul spec = Matmul::of(x, weights.slice(0, 0, out.shape()[1]).permute({1, 0}), out);
  spec.bias = !bias.empty();
  spec.activation = activation;
  const detail::MatmulProblem half = detail::resolve(spec);
  const Gpu& gpu = stream.gpu();
  const auto routine = detail::state_of(gpu).slot<GatedRoutines>().cache.get(
      half, [&] { return std::make_shared<const detail::RoutinePtr>(choose_gated(gpu, half)); });
  if (*routine == nullptr) return false;
  (*routine)->run(stream, {.input = x,
                           .weights = weights,
                           .out = out,
                           .bias = bias,
                           .residual = AnyView(),
                           .negative_slope = negative_slope});
  return true;
}

}  // namespace barecuda::builtin
