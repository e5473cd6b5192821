#include "bench/gemm.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "base/text.hpp"
#include "bench/math_suite.hpp"
#include "trials/reference.hpp"

namespace barecuda::bench {
namespace {

constexpr std::array product_activations{Activation::none,     Activation::relu,      Activation::gelu_tanh,
                                         Activation::gelu_erf, Activation::silu,      Activation::sigmoid,
                                         Activation::tanh,     Activation::leaky_relu};

std::vector<Contender> gemm_contenders(Matmul spec, const Gpu& gpu, const MathMode& mode,
                                       const RandomOperands& values) {
  // Both sides are checked at the same outputs, and a long k makes each one dear.
  const auto reference = [spec, &values,
                          known = std::make_shared<std::map<std::int64_t, double>>()](std::int64_t index) {
    const auto [entry, fresh] = known->try_emplace(index);
    if (fresh) {
      const std::int64_t column = index % spec.n;
      const double sum = values.input.dot(index / spec.n * spec.k, values.weights, column * spec.k, spec.k);
      entry->second = trials::activated(spec.activation, sum + (spec.bias ? values.bias[column] : 0),
                                        spec.negative_slope);
    }
    return entry->second;
  };
  const auto on = [&](Engine engine, Math math) {
    spec.type = mode.type;
    spec.math = math;
    spec.engine = engine;
    return contender_for(gpu, MatmulPlanner(gpu).plan(spec), reference);
  };
  return {on(Engine::builtin, mode.math), on(Engine::vendor, mode.peer_math())};
}

/// An `activation` that is named, even "none", brings a bias with it.
std::vector<MathCase> gemm_cases(const cli::ShapeList& shapes, std::string_view activation) {
  std::vector<MathCase> cases;
  cases.reserve(shapes.gemm.size());
  for (Matmul spec : shapes.gemm) {
    spec.bias = !activation.empty();
    for (const Activation each : product_activations) {
      if (to_string(each) == activation) spec.activation = each;
    }
    const std::int64_t m = spec.m.value();
    const std::int64_t n = spec.n.value();
    const std::int64_t k = spec.k.value();
    cases.push_back({.name = detail::cat(m, 'x', n, 'x', k, spec.bias ? "-bias-" : "", activation),
                     .shape = {{"m", m}, {"n", n}, {"k", k}},
                     .terms = k,
                     .sizes = {.input = m * k, .weights = n * k, .bias = spec.bias ? n : 0, .out = m * n},
                     .contenders = std::bind_front(gemm_contenders, spec)});
  }
  return cases;
}

}  // namespace

cli::Command gemm_command() {
  const auto activation = std::make_shared<std::string>();
  cli::Command command = math_suite_command(
      "gemm", "Time the built-in matrix product against cuBLASLt",
      [activation](const cli::ShapeList& shapes) { return gemm_cases(shapes, *activation); });
  cli::Parameter flag{
      .name = "--activation", .target = activation.get(), .help = "Add a bias, and this activation"};
  for (const Activation each : product_activations) flag.choices.emplace_back(to_string(each));
  command.parameters.push_back(std::move(flag));
  return command;
}

}  // namespace barecuda::bench
