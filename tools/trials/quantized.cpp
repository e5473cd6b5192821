#include <algorithm>
#include <cmath>

#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

void quantized_layer(Trial& t, std::int64_t batch, std::int64_t tokens, std::int64_t columns,
                     std::int64_t k) {
  const bool gated = t.one_in(3);
  const std::int64_t n = gated ? 2 * columns : columns;
  const Shape shape{batch, tokens, columns};
  const ops::Norm kind = t.among({ops::Norm::none, ops::Norm::none, ops::Norm::layer, ops::Norm::rms});
  const double centre = kind == ops::Norm::layer && t.one_in(3) ? 40 : 0;
  const Tensor& x =
      t.uniform(t.one_in(3) ? DType::bf16 : DType::f16, {batch, tokens, k}, centre - 1, centre + 1);
  const KnownWeights weights = any_weights(t, n, k);
  const auto of_norm = [&] {
    return kind == ops::Norm::none || t.one_in(4) ? Optional()
                                                  : t.uniform(t.one_in(8) ? DType::f32 : x.type(), {k});
  };
  const Optional norm_weight = of_norm(), norm_bias = of_norm();
  const Optional bias = maybe(t, {n}), residual = maybe(t, shape);
  const Tensor& out = residual && t.one_in(2) ? *residual : t.output(t.float_type(), shape);
  const ops::LinearOptions options{.norm = {kind, norm_weight.view(), norm_bias.view()},
                                   .bias = bias.view(),
                                   .activation = t.one_in(3) ? Activation::none : any_activation(t),
                                   .gated = gated,
                                   .residual = residual.view(),
                                   .negative_slope = test_slope};
  t.run([&x, device = weights.device, &out, options](const Stream& s) {
    ops::linear(s, x, device, out, options);
  });

  const Products products =
      products_of(normalized(x, k, kind, norm_weight, norm_bias), weights.values, batch * tokens, n);
  Answer sums(products.sums), answer(shape);
  double largest = 0;
  for (std::int64_t i = 0; i < out.size(); ++i) {
    const std::int64_t column = i % columns, at = i / columns * n + column;
    const double sum = sums[at] + bias.at(column),
                 up = gated ? sums[at + columns] + bias.at(columns + column) : 1;
    largest = std::max({largest, std::abs(sum), std::abs(up)});
    answer[i] = activated(options.activation, sum) * up + residual.at(i);
  }
  // Each weight and its scales are rounded to FP16, and the norm's result to the type of x.
  const double rounding = kind != ops::Norm::none && x.type() == DType::bf16 ? 0x1p-8 : 0x1p-10;
  const double spread = products.spreads.empty() ? 0 : std::ranges::max(products.spreads);
  t.expect(out, answer.values, 2e-5 + 3 * rounding * spread * (gated ? 2.2 * largest : 1));
}

/// Half the time it suits the formats with blocks of 256.
std::int64_t any_depth(Trial& t, std::int64_t most) {
  return t.one_in(2) ? 256 * t.between(1, (most + 255) / 256)
                     : 32 * t.between(t.one_in(8) ? 0 : 1, most / 32);
}

std::int64_t any_width(Trial& t, std::int64_t most) {
  return t.one_in(2) ? 16 * t.between(1, most / 16) : t.length(most);
}

}  // namespace

void quantized_few_rows(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.one_in(2) ? 1 : t.between(1, 8);
  const bool deep = t.one_in(4);
  const std::int64_t columns = any_width(t, deep ? 32 : 150);
  quantized_layer(t, batch, tokens, columns, any_depth(t, deep ? 5000 : 700));
}

void quantized_many_rows(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.between(17, 80);
  const bool deep = t.one_in(4);
  const std::int64_t columns = any_width(t, deep ? 32 : 170);
  quantized_layer(t, batch, tokens, columns, any_depth(t, deep ? 1500 : 256));
}

/// Sizes at which a GPU has several waves, bands of x, and long pipelines.
void large_quantized(Trial& t) {
  const std::int64_t tokens = t.among({1, 2, 7, 16, 40, 1100});
  const std::int64_t columns = tokens > 100 ? 400 : t.among({2400, 9000});
  quantized_layer(t, 1, tokens, columns, tokens <= 16 && columns < 5000 ? 4352 : 768);
}

void small_quantized(Trial& t) {
  const std::int64_t batch = t.batch(1), tokens = t.among({1, 3, 20});
  quantized_layer(t, batch, tokens, t.among({12, 32}), 256);
}

void dequantize_trial(Trial& t) {
  const std::int64_t n = t.batch(40), k = t.one_in(2) ? 256 : 32 * t.between(1, 6);
  const KnownWeights weights = any_weights(t, n, k);
  const Tensor& out = t.output(t.float_type(), {n, k});
  t.run([device = weights.device, &out](const Stream& s) { ops::dequantize(s, device, out); });
  t.expect(out, weights.values);
}

void quantized_gather_trial(Trial& t) {
  const std::int64_t n = t.between(1, 50), k = t.one_in(2) ? 512 : 32 * t.between(1, 6);
  const KnownWeights weights = any_weights(t, n, k);
  const Shape listed{t.batch(2), t.between(1, 3)};
  const Tensor& indices = t.integers(listed, -2, n + 1);
  const Tensor& out = t.output(t.float_type(), {listed[0], listed[1], k});
  t.run([device = weights.device, &indices, &out](const Stream& s) {
    ops::gather_rows(s, device, indices, out);
  });
  Answer table(weights.values), answer(out.view().shape());
  for (std::int64_t i = 0; i < out.size(); ++i) {
    const auto row = static_cast<std::int64_t>(indices[i / k]);
    answer[i] = row >= 0 && row < n ? table[row * k + i % k] : 0;
  }
  t.expect(out, answer.values);
}

}  // namespace barecuda::trials
