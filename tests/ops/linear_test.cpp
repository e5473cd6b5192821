#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>
#include <barecuda/tuning_store.hpp>

#include <array>
#include <cmath>

#include "ops/harness/reference.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

void linear_trial(Trial& t) {
  const std::int64_t batch = t.batch(3), tokens = t.between(1, 7), columns = t.length(40);
  const std::int64_t k = t.one_in(20) ? 0 : t.length(90);
  const bool gated = t.one_in(3);
  const std::int64_t n = gated ? 2 * columns : columns;
  const Shape shape{batch, tokens, columns};
  const Tensor& x = t.uniform(t.float_type(), {batch, tokens, k});
  const Tensor& weights = t.uniform(x.type(), {n, k}, -0.5, 0.5);
  const Optional bias = maybe(t, {n}), residual = maybe(t, shape);
  const Tensor& out = residual && t.one_in(2) ? *residual : t.output(t.float_type(), shape);
  const Activation activation = t.one_in(3) ? Activation::none : any_activation(t);
  t.run([=, &x, &weights, &out](const Stream& s) {
    ops::linear(s, x, weights, out,
                {.bias = bias.view(),
                 .activation = activation,
                 .gated = gated,
                 .residual = residual.view(),
                 .negative_slope = test_slope});
  });

  // The sums of a gated layer are rounded to the type of its output.
  const double rounding = !gated || out.type() == DType::f32 ? 0
                          : out.type() == DType::f16         ? 0x1p-11
                                                             : 0x1p-8;
  double largest = 0;
  const auto sum = [&](std::int64_t row, std::int64_t column) {
    double total = 0;
    for (std::int64_t i = 0; i < k; ++i) total += x[row * k + i] * weights[column * k + i];
    largest = std::max(largest, std::abs(total));
    return total + bias.at(column);
  };
  Answer answer(shape);
  for (std::int64_t i = 0; i < out.size(); ++i) {
    const double factor = gated ? sum(i / columns, columns + i % columns) : 1;
    answer[i] = activated(activation, sum(i / columns, i % columns)) * factor + residual.at(i);
  }
  t.expect(out, answer.values, 2e-5 + 2.2 * rounding * largest * (largest + 1));
}

}  // namespace

TEST_CASE("linear agrees with FP64") { check_answers(linear_trial, 96); }
TEST_CASE("linear conforms") { check_conformance(linear_trial); }

TEST_CASE("linear is one launch where the engine can do it all, and takes overlapping rows") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F, 3.F, 4.F, 5.F, 6.F, 7.F, 8.F});
  const auto weights = DeviceTensor<float>::upload(gpu, std::array{1.F, 1.F, 1.F, 1.F}, {1, 4});
  const auto out = DeviceTensor<float>::zeros(gpu, {3, 1});
  const auto square = DeviceTensor<float>::zeros(gpu, {8, 8});
  const auto sums = DeviceTensor<float>::zeros(gpu, {8});
  CHECK_EQ(gpu.capture([&] { ops::linear(gpu, x, square, sums, {.residual = sums}); }).node_count(), 1);
  ops::linear(gpu, x.any().restride({3, 4}, std::array<std::int64_t, 2>{2, 1}), weights, out);
  CHECK_EQ(out.download(gpu), std::vector{10.F, 18.F, 26.F});
}

TEST_CASE("linear consults a planner's tuning store") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const MatmulPlanner planner(gpu, TuningStore::in_memory());
  const auto x = DeviceTensor<float>::zeros(gpu, {2, 3, 8});
  const auto weights = DeviceTensor<float>::zeros(gpu, {4, 8});
  const auto out = DeviceTensor<float>::zeros(gpu, {2, 3, 4});
  ops::linear(gpu, x, weights, out, {.planner = planner});
  REQUIRE_EQ(planner.misses().size(), 1);
  CHECK_EQ(planner.misses()[0].m.value(), 6);
  CHECK_REFUSED(ops::linear(gpu, x, weights.permute({1, 0}), out), invalid_argument,
                "weights has shape [8, 4]", "[2, 3, 8]");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.gated = true})), invalid_argument,
                "must have shape [2, 3, 2]");
  CHECK_REFUSED(ops::linear(gpu, x, weights, x.slice(2, 0, 4)), invalid_argument, "out overlaps x");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.engine = Engine::vendor})), forbidden, "vendor");
}
