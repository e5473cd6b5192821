#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <cmath>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("quantised linear on few rows agrees with FP64") { check_answers(quantized_few_rows, 72); }
TEST_CASE("quantised linear on many rows agrees with FP64") { check_answers(quantized_many_rows, 36); }
TEST_CASE("large quantised products agree with FP64" * gpu_only()) { check_answers(large_quantized, 8); }
TEST_CASE("quantised linear conforms") { check_conformance(small_quantized); }

TEST_CASE("the Hopper tier's quantised products agree with FP64") {
  const Rig rig({.devices = {{.capability = {9, 0}, .sm_count = 2}}});
  const Gpu gpu = rig.open();
  for (std::uint64_t seed = 100; seed < 112; ++seed) {
    Trial trial(gpu, seed, seed % 3 == 0 ? Arrangement::scattered : Arrangement::padded);
    quantized_many_rows(trial);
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
  const auto row = DeviceTensor<BFloat16>::zeros(gpu, {64});
  const auto out = DeviceTensor<Half>::zeros(gpu, {1, 32});
  const ops::LinearOptions options{.norm = {ops::Norm::rms, row},
                                   .bias = row,
                                   .activation = Activation::silu,
                                   .gated = true,
                                   .residual = out};
  CHECK_EQ(gpu.capture([&] { ops::linear(gpu, x, weights, out, options); }).node_count(), 1);

  CHECK_REFUSED(ops::linear(gpu, DeviceTensor<float>::zeros(gpu, {64}), weights, row), invalid_argument,
                "x holds f32", "f16 or bf16");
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
