#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <cmath>

#include "ops/harness/reference.hpp"
#include "ops/quantized/reference.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

/// `x` after the norm, unrounded.
Numbers after_norm(const Tensor& x, std::int64_t k, ops::Norm kind, const Optional& weight,
                   const Optional& bias) {
  Numbers values = x.values();
  for (auto row = values.begin(); kind != ops::Norm::none && row != values.end(); row += k) {
    const double mean =
        kind == ops::Norm::rms ? 0 : std::accumulate(row, row + k, 0.0) / static_cast<double>(k);
    std::for_each(row, row + k, [&](double& value) { value -= mean; });
    const double deviation =
        std::sqrt(std::inner_product(row, row + k, row, 0.0) / static_cast<double>(k) + 1e-5);
    for (std::int64_t i = 0; i < k; ++i) row[i] = row[i] / deviation * weight.at(i, 1) + bias.at(i);
  }
  return values;
}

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
  const auto of_norm = [&] { return kind == ops::Norm::none ? Optional() : maybe(t, {k}); };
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
      products_of(after_norm(x, k, kind, norm_weight, norm_bias), weights.values, batch * tokens, n);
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

void few_rows(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.one_in(2) ? 1 : t.between(1, 8);
  const bool deep = t.one_in(4);
  const std::int64_t columns = any_width(t, deep ? 32 : 150);
  quantized_layer(t, batch, tokens, columns, any_depth(t, deep ? 5000 : 700));
}

void many_rows(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.between(17, 80);
  const bool deep = t.one_in(4);
  const std::int64_t columns = any_width(t, deep ? 32 : 170);
  quantized_layer(t, batch, tokens, columns, any_depth(t, deep ? 1500 : 256));
}

/// Sizes at which a GPU has several waves, bands of x, and long pipelines.
void large(Trial& t) {
  const std::int64_t tokens = t.among({1, 2, 7, 16, 40, 1100});
  const std::int64_t columns = tokens > 100 ? 400 : t.among({2400, 9000});
  quantized_layer(t, 1, tokens, columns, tokens <= 16 && columns < 5000 ? 4352 : 768);
}

void small(Trial& t) {
  const std::int64_t batch = t.batch(1), tokens = t.among({1, 3, 20});
  quantized_layer(t, batch, tokens, t.among({12, 32}), 256);
}

}  // namespace

TEST_CASE("quantised linear on few rows agrees with FP64") { check_answers(few_rows, 72); }
TEST_CASE("quantised linear on many rows agrees with FP64") { check_answers(many_rows, 36); }
TEST_CASE("large quantised products agree with FP64" * gpu_only()) { check_answers(large, 8); }
TEST_CASE("quantised linear conforms") { check_conformance(small); }

TEST_CASE("the Hopper tier's quantised products agree with FP64") {
  const Rig rig({.devices = {{.capability = {9, 0}, .sm_count = 2}}});
  const Gpu gpu = rig.open();
  for (std::uint64_t seed = 100; seed < 112; ++seed) {
    Trial trial(gpu, seed, seed % 3 == 0 ? Arrangement::scattered : Arrangement::padded);
    many_rows(trial);
    trial.enqueue(gpu);
    CHECK_EQ(trial.problem(trial.download(gpu)), "");
  }
}

TEST_CASE("BF16 rows keep their range, which FP16 lacks") {
  check_answers(
      [](Trial& t) {
        const std::int64_t m = t.among({2, 5, 18}), n = 16, k = 64;
        Answer values(t.numbers(static_cast<std::size_t>(m * k), -1, 1));
        for (std::int64_t i = 0; i < m * k; ++i)
          values[i] *= std::array{1e30, 1e-30, 0.0}.at(static_cast<std::size_t>(i / k % 3));
        const Tensor& x = t.tensor(DType::bf16, {m, k}, values.values);
        const KnownWeights weights = any_weights(t, n, k);
        const Tensor& out = t.output(DType::f32, {m, n});
        t.run([&x, device = weights.device, &out](const Stream& s) { ops::linear(s, x, device, out); });
        t.expect(out, [products = products_of(x.values(), weights.values, m, n)](const Numbers& got) {
          for (std::size_t i = 0; i < got.size(); ++i) {
            if (!(std::abs(got[i] - products.sums[i]) <= 0x1p-8 * products.spreads[i]))
              return "a sum is wrong";
          }
          return "";
        });
      },
      9);
}

TEST_CASE("a NaN among FP8 codes reaches its own column of the output, and no other") {
  check_answers(
      [](Trial& t) {
        const std::int64_t m = t.among({1, 17});
        std::vector codes(64, Float8E4M3(1));
        codes.at(37) = Float8E4M3(NAN);
        const auto weights =
            QuantizedWeights::from_codes(t.gpu(), DeviceTensor<Float8E4M3>::upload(t.gpu(), codes, {2, 32}),
                                         t.tensor(DType::f32, {}, {0.5}));
        const Tensor& x = t.uniform(DType::f16, {m, 32}, 1, 1);
        const Tensor& out = t.output(DType::f32, {m, 2});
        t.run([&x, weights, &out](const Stream& s) { ops::linear(s, x, weights, out); });
        Numbers answer;
        for (std::int64_t row = 0; row < m; ++row) answer.insert(answer.end(), {16, NAN});
        t.expect(out, answer);
      },
      6);
}

TEST_CASE("a decoder's quantised layer is one launch, with mixed formats and every option") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto dense = DeviceTensor<Half>::zeros(gpu, {32, 64});
  const auto weights = QuantizedWeights::join(
      {ops::quantize(gpu, dense, BlockFormat::q4_0), ops::quantize(gpu, dense, BlockFormat::q8_0)});
  const auto x = DeviceTensor<BFloat16>::zeros(gpu, {1, 64});
  const auto row = DeviceTensor<float>::zeros(gpu, {64});
  const auto out = DeviceTensor<Half>::zeros(gpu, {1, 32});
  const ops::LinearOptions options{.norm = {ops::Norm::rms, row},
                                   .bias = row,
                                   .activation = Activation::silu,
                                   .gated = true,
                                   .residual = out};
  CHECK_EQ(gpu.capture([&] { ops::linear(gpu, x, weights, out, options); }).node_count(), 1);

  CHECK_REFUSED(ops::linear(gpu, row, weights, row), invalid_argument, "x holds f32", "f16 or bf16");
  CHECK_REFUSED(ops::linear(gpu, out, weights, x), invalid_argument, "x has shape [1, 32]",
                "weights has shape [64, 64]");
  CHECK_REFUSED(ops::linear(gpu, x, weights, out), invalid_argument, "out has shape [1, 32]", "[1, 64]");
  CHECK_REFUSED(ops::linear(gpu, dense, weights, x), invalid_argument, "out has shape [1, 64]",
                "x has shape [32, 64]");
  CHECK_REFUSED(ops::linear(gpu, x, weights, x), invalid_argument, "out overlaps x");
  CHECK_REFUSED(ops::linear(gpu, x, QuantizedWeights(), out), invalid_argument, "weights has shape [0, 0]");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.gated = true, .engine = Engine::vendor})),
                invalid_argument, "leave out engine");
}
