#include "bench/gemm.hpp"

#include "base/text.hpp"
#include "bench/math_suite.hpp"

namespace barecuda::bench {
namespace {

std::vector<Contender> gemm_contenders(Matmul spec, const Gpu& gpu, const MathMode& mode,
                                       const RandomOperands& values) {
  const auto reference = [n = spec.n.value(), k = spec.k.value(), &values](std::int64_t index) {
    double sum = 0;
    for (std::int64_t i = 0; i < k; ++i)
      sum += values.input[index / n * k + i] * values.weights[index % n * k + i];
    return sum;
  };
  const auto on = [&](Engine engine, Math math) {
    spec.type = mode.type;
    spec.math = math;
    spec.engine = engine;
    return contender_for(gpu, MatmulPlanner(gpu).plan(spec), reference);
  };
  return {on(Engine::builtin, mode.math), on(Engine::vendor, mode.peer_math())};
}

std::vector<MathCase> gemm_cases(const cli::ShapeList& shapes) {
  std::vector<MathCase> cases;
  cases.reserve(shapes.gemm.size());
  for (const Matmul& spec : shapes.gemm) {
    const std::int64_t m = spec.m.value();
    const std::int64_t n = spec.n.value();
    const std::int64_t k = spec.k.value();
    cases.push_back({.name = detail::cat(m, 'x', n, 'x', k),
                     .shape = {{"m", m}, {"n", n}, {"k", k}},
                     .terms = k,
                     .sizes = {.input = m * k, .weights = n * k, .out = m * n},
                     .contenders = std::bind_front(gemm_contenders, spec)});
  }
  return cases;
}

}  // namespace

cli::Command gemm_command() {
  return math_suite_command("gemm", "Time the built-in matrix product against cuBLASLt", gemm_cases);
}

}  // namespace barecuda::bench
