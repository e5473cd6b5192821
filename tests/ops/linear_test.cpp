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

/// `x` after the norm, unrounded.
Numbers normalized(const Tensor& x, std::int64_t k, ops::Norm kind, const Optional& weight,
                   const Optional& bias) {
  Answer answer(x.values());
  for (std::int64_t first = 0; kind != ops::Norm::none && first < x.size(); first += k) {
    double mean = 0, variance = 0;
    for (std::int64_t i = 0; kind == ops::Norm::layer && i < k; ++i)
      mean += x[first + i] / static_cast<double>(k);
    for (std::int64_t i = 0; i < k; ++i)
      variance += std::pow(x[first + i] - mean, 2) / static_cast<double>(k);
    for (std::int64_t i = 0; i < k; ++i)
      answer[first + i] = (x[first + i] - mean) / std::sqrt(variance + 1e-5) * weight.at(i, 1) + bias.at(i);
  }
  return answer.values;
}

double rounding_of(DType type) {
  return type == DType::f32 ? 0x1p-22 : type == DType::f16 ? 0x1p-11 : 0x1p-8;
}

void layer_trial(Trial& t, DType type, std::int64_t batch, std::int64_t tokens, std::int64_t k,
                 std::int64_t columns) {
  const bool gated = t.one_in(3);
  const std::int64_t n = gated ? 2 * columns : columns;
  const Shape shape{batch, tokens, columns};
  const ops::Norm kind = t.among({ops::Norm::none, ops::Norm::none, ops::Norm::layer, ops::Norm::rms});
  const double centre = kind == ops::Norm::layer && t.one_in(3) ? 40 : 0;
  const Tensor& x = t.uniform(type, {batch, tokens, k}, centre - 1, centre + 1);
  const double bound = k > 90 ? 4 / std::sqrt(k) : 0.5;
  const Tensor& weights = t.uniform(type, {n, k}, -bound, bound);
  const auto of_norm = [&] {
    return kind == ops::Norm::none || t.one_in(4) ? Optional()
                                                  : t.uniform(t.one_in(6) ? DType::f32 : type, {k});
  };
  const Optional norm_weight = of_norm(), norm_bias = of_norm();
  const Optional bias = maybe(t, {n}), residual = maybe(t, shape);
  const Tensor& out = residual && t.one_in(2) ? *residual : t.output(t.float_type(), shape);
  const Activation activation = t.one_in(3) ? Activation::none : any_activation(t);
  t.run([=, &x, &weights, &out](const Stream& s) {
    ops::linear(s, x, weights, out,
                {.norm = {kind, norm_weight.view(), norm_bias.view()},
                 .bias = bias.view(),
                 .activation = activation,
                 .gated = gated,
                 .residual = residual.view(),
                 .negative_slope = test_slope});
  });

  Answer input(normalized(x, k, kind, norm_weight, norm_bias));
  double largest = 0, spread = 0;
  const auto sum = [&](std::int64_t row, std::int64_t column) {
    double total = 0, squares = 0;
    for (std::int64_t i = 0; i < k; ++i) {
      const double term = input[row * k + i] * weights[column * k + i];
      total += term;
      squares += term * term;
    }
    largest = std::max(largest, std::abs(total));
    spread = std::max(spread, std::sqrt(squares));
    return total + bias.at(column);
  };
  Answer answer(shape);
  for (std::int64_t i = 0; i < out.size(); ++i) {
    const double factor = gated ? sum(i / columns, columns + i % columns) : 1;
    answer[i] = activated(activation, sum(i / columns, i % columns)) * factor + residual.at(i);
  }
  // The norm's result is rounded to the type of x, and a gated layer's sums may be to that of its output.
  double error = kind == ops::Norm::none ? 0 : 3 * rounding_of(type) * spread;
  if (gated) error = 2.2 * (error + rounding_of(out.type()) * largest) * (largest + 1);
  t.expect(out, answer.values, 2e-5 + error);
}

void linear_trial(Trial& t) {
  const DType type = t.float_type();
  const std::int64_t batch = t.batch(3), tokens = t.between(1, 7);
  const std::int64_t k = t.one_in(20) ? 0 : t.length(90);
  layer_trial(t, type, batch, tokens, k, t.length(40));
}

/// In an aligned arrangement, these take the kernel that streams the weights.
void few_rows_trial(Trial& t) {
  const DType type = t.among({DType::f16, DType::bf16});
  const std::int64_t batch = t.batch(2), tokens = t.between(1, 4);
  const std::int64_t k = 8 * t.length(600);
  // With a short k there is time for enough columns that a CTA takes several tiles.
  layer_trial(t, type, batch, tokens, k,
              k <= 32 && t.one_in(4) ? t.between(1, on_gpu() ? 20000 : 3000) : t.length(40));
}

}  // namespace

TEST_CASE("linear agrees with FP64") { check_answers(linear_trial, 96); }
TEST_CASE("linear conforms") { check_conformance(linear_trial); }
TEST_CASE("linear on few rows agrees with FP64") { check_answers(few_rows_trial, 96); }
TEST_CASE("linear on few rows conforms") { check_conformance(few_rows_trial); }

TEST_CASE("linear on few rows is one launch with every option") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<Half>::zeros(gpu, {8, 64});
  const auto weights = DeviceTensor<Half>::zeros(gpu, {64, 64});
  const auto row = DeviceTensor<Half>::zeros(gpu, {64});
  const auto out = DeviceTensor<Half>::zeros(gpu, {8, 32});
  const ops::LinearOptions options{.norm = {ops::Norm::layer, row, row},
                                   .bias = row,
                                   .activation = Activation::silu,
                                   .gated = true,
                                   .residual = out};
  CHECK_EQ(gpu.capture([&] { ops::linear(gpu, x, weights, out, options); }).node_count(), 1);
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.norm = {.weight = row}, .gated = true})),
                invalid_argument, "norm.weight is given but norm.kind is none");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.norm = {ops::Norm::rms, out}, .gated = true})),
                invalid_argument, "norm.weight has shape [8, 32]", "[8, 64]");
}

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
