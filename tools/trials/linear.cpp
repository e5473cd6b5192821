#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

double unit_roundoff(DType type) {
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
  double error = kind == ops::Norm::none ? 0 : 3 * unit_roundoff(type) * spread;
  if (gated) error = 2.2 * (error + unit_roundoff(out.type()) * largest) * (largest + 1);
  t.expect(out, answer.values, 2e-5 + error);
}

}  // namespace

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

void linear_trial(Trial& t) {
  const DType type = t.float_type();
  const std::int64_t batch = t.batch(3), tokens = t.between(1, 7);
  const std::int64_t k = t.one_in(20) ? 0 : t.length(90);
  layer_trial(t, type, batch, tokens, k, t.length(40));
}

void few_rows_trial(Trial& t) {
  const DType type = t.among({DType::f16, DType::bf16});
  const std::int64_t batch = t.batch(2), tokens = t.between(1, 4);
  const std::int64_t k = 8 * t.length(600);
  // With a short k there is time for enough columns that a CTA takes several tiles.
  layer_trial(t, type, batch, tokens, k,
              k <= 32 && t.one_in(4) ? t.between(1, t.simulated() ? 3000 : 20000) : t.length(40));
}

}  // namespace barecuda::trials
