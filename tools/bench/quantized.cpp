// Products with quantised weights, against cuBLASLt on FP16 weights of the same shape.
#include "bench/quantized.hpp"

#include <barecuda/ops/quantized.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "base/fail.hpp"
#include "bench/op_suite.hpp"

namespace barecuda::bench {
namespace {

struct ProductShape {
  std::int64_t m = 0, n = 0, k = 0;
  explicit ProductShape(const cli::ShapeRow& row) : m(row.at("m")), n(row.at("n")), k(row.at("k")) {}
};

/// Random blocks of `size` bytes, after `mend` has made each a valid one. A prime number of them repeats.
AnyView random_blocks(const Gpu& gpu, std::size_t count, std::size_t size,
                      const std::function<void(std::span<std::uint8_t>)>& mend) {
  constexpr std::size_t period = 1021;
  std::minstd_rand random(1);
  std::vector<std::uint8_t> host(period * size);
  std::ranges::generate(host, [&] { return static_cast<std::uint8_t>(random() >> 8U); });
  for (std::size_t i = 0; i < period; ++i) mend(std::span(host).subspan(i * size, size));
  const Shape repeats{count / period + 1, host.size()};
  const AnyView all = AnyView::uninitialized(gpu, DType::u8, repeats);
  all.copy_from(gpu, DeviceTensor<std::uint8_t>::upload(gpu, host).any().restride(
                         repeats, std::array<std::int64_t, 2>{0, 1}));
  return all.reshape({all.size()}).slice(0, 0, count * size);
}

/// The weights are below 1 in size, and about as often negative as positive.
QuantizedWeights random_weights(const Gpu& gpu, const std::string& mode, const RandomOperands& values,
                                const Shape& shape) {
  const auto put = [](std::span<std::uint8_t> block, std::size_t at, float scale) {
    const std::uint16_t bits = Half(scale).bits();
    std::memcpy(&block[at], &bits, sizeof bits);
  };
  if (mode == "fp8") {
    const AnyView codes = random_blocks(gpu, shape.size() / 32, 32, [](std::span<std::uint8_t> block) {
      for (std::uint8_t& code : block) code &= 0xbfU;
    });
    return QuantizedWeights::from_codes(gpu, codes.reinterpret(DType::f8_e4m3).reshape(shape),
                                        values.bias.make(gpu, shape[0]));
  }
  if (mode == "q4_0" || mode == "q8_0") {
    const AnyView dense = values.weights.make(gpu, shape[0] * shape[1]).reshape(shape);
    return ops::quantize(gpu, dense, mode == "q4_0" ? BlockFormat::q4_0 : BlockFormat::q8_0);
  }
  const BlockFormat format = mode == "q4_k" ? BlockFormat::q4_k : BlockFormat::q6_k;
  const BlockSize size = block_size(format);
  const AnyView blocks =
      random_blocks(gpu, shape.size() / size.weights, size.bytes, [&](std::span<std::uint8_t> block) {
        if (format == BlockFormat::q6_k) return put(block, 208, 2e-4F);
        put(block, 0, 1e-3F);
        put(block, 2, 7.5e-3F);
      });
  return QuantizedWeights::from_blocks(gpu, blocks, format, shape);
}

/// Over a grid of up to 3 by 24 outputs. `weights_of` gives a row of the weights.
double product_error(const Gpu& gpu, const ProductShape& s, const RandomValues& x, const AnyView& out,
                     const std::function<std::vector<float>(std::int64_t)>& weights_of) {
  const std::int64_t row_step = s.m / 3 + 1, column_step = (s.n / 24 + 1) | 1;
  const AnyView sample =
      out.slice(0, (s.m - 1) % row_step, s.m, row_step).slice(1, (s.n - 1) % column_step, s.n, column_step);
  std::vector<Half> stored(sample.size());
  sample.permute({1, 0}).copy_to(gpu, std::as_writable_bytes(std::span(stored)));
  std::vector<double> got, expected;
  for (std::int64_t column = (s.n - 1) % column_step; column < s.n; column += column_step) {
    const std::vector<float> weights = weights_of(column);
    for (std::int64_t row = (s.m - 1) % row_step; row < s.m; row += row_step) {
      double sum = 0;
      for (std::int64_t index = row * s.k; const float weight : weights) sum += x[index++] * weight;
      got.push_back(static_cast<float>(stored[got.size()]));
      expected.push_back(sum);
    }
  }
  return relative_error(got, expected);
}

OpCase quantized_case(const Gpu& gpu, const OpMode& mode, const RandomOperands& values,
                      const cli::ShapeRow& row) {
  const ProductShape s(row);
  const std::int64_t block = mode.name.ends_with("_k") ? 256 : 32;
  if (s.k % block != 0)
    detail::fail(ErrorKind::invalid_file, "k is ", s.k, ", but ", mode.name, " needs a multiple of ", block);
  const auto instantiate = [=, &gpu, &mode, &values] {
    const QuantizedWeights weights = random_weights(gpu, mode.name, values, {s.n, s.k});
    const AnyView x = values.input.make(gpu, s.m * s.k).reshape({s.m, s.k});
    const AnyView out = AnyView::uninitialized(gpu, DType::f16, {s.m, s.n});
    const auto weights_of = [=, &gpu](std::int64_t index) {
      const auto dense = DeviceTensor<float>::uninitialized(gpu, {1, s.k});
      ops::gather_rows(gpu, weights, DeviceTensor<int>::upload(gpu, std::array{static_cast<int>(index)}),
                       dense);
      return dense.download(gpu);
    };
    return OpInstance{
        .run = [=, &gpu] { ops::linear(gpu, x, weights, out); },
        .out = out.reshape({s.m * s.n}),
        .error = [=, &gpu, &values] { return product_error(gpu, s, values.input, out, weights_of); }};
  };
  // No format has fewer than four bits a weight.
  return {2 * s.m * s.k + s.n * s.k / 2, instantiate};
}

OpCase vendor_case(const Gpu& gpu, const OpMode& /*mode*/, const RandomOperands& values,
                   const cli::ShapeRow& row) {
  const ProductShape s(row);
  const MatmulPlan plan = MatmulPlanner(gpu).plan(
      {.m = s.m, .n = s.n, .k = s.k, .b_transposed = true, .type = DType::f16, .engine = Engine::vendor});
  const auto weights_of = [=, &values](std::int64_t index) {
    std::vector<float> weights(static_cast<std::size_t>(s.k));
    for (std::int64_t at = index * s.k; float& weight : weights)
      weight = static_cast<float>(values.weights[at++]);
    return weights;
  };
  const auto instantiate = [=, &gpu, &values] {
    const AnyView x = values.input.make(gpu, s.m * s.k), weights = values.weights.make(gpu, s.n * s.k);
    const AnyView out = AnyView::uninitialized(gpu, DType::f16, {s.m * s.n});
    return OpInstance{.run = [=, &gpu] { plan.run(gpu, x, weights, out); },
                      .out = out,
                      .error =
                          [=, &gpu, &values] {
                            return product_error(gpu, s, values.input, out.reshape({s.m, s.n}), weights_of);
                          }};
  };
  return {2 * (s.m + s.n) * s.k, instantiate};
}

}  // namespace

cli::Command quantized_command() {
  // The output is rounded to FP16, and so are the weights and their scales.
  constexpr double limit = 0x1p-10;
  std::vector<OpMode> modes;
  for (const char* name : {"q4_0", "q4_k", "q6_k", "q8_0", "fp8"}) modes.push_back({name, DType::f16, limit});
  return op_suite_command({.name = "quantized",
                           .help = "Time products with quantised weights against cuBLASLt in FP16",
                           .columns = {{"m"}, {"n"}, {"k"}},
                           .modes = modes,
                           .make_case = quantized_case,
                           .make_peer = vendor_case});
}

}  // namespace barecuda::bench
