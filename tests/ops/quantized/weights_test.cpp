#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/harness/trial.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

Numbers values_of(const Gpu& gpu, const QuantizedWeights& weights) {
  const auto dense = DeviceTensor<float>::uninitialized(gpu, weights.shape());
  ops::dequantize(gpu, weights, dense);
  const std::vector<float> values = dense.download(gpu);
  return {values.begin(), values.end()};
}

/// FNV-1a over the values as FP32 words, with both zeros alike.
std::uint32_t digest_of(const Numbers& values) {
  std::uint32_t digest = 2166136261U;
  for (const double value : values)
    digest =
        std::rotl((digest ^ std::bit_cast<std::uint32_t>(static_cast<float>(value) + 0.0F)) * 16777619U, 13);
  return digest;
}

/// Multiples of 2^-15 from -1 to 1, among which are ties, and a group of zeros.
std::vector<float> dense_sample() {
  std::minstd_rand random(5);
  std::vector<float> values(std::size_t{24} * 160);
  std::ranges::generate(values, [&] { return static_cast<float>(random() % 65536) / 32768 - 1; });
  std::fill_n(values.begin() + 32, 32, 0.0F);
  return values;
}

}  // namespace

TEST_CASE("dequantize gives each format's values, rounded once") { check_answers(dequantize_trial, 60); }
TEST_CASE("dequantize conforms") { check_conformance(dequantize_trial); }
TEST_CASE("gather_rows reads quantised tables") { check_answers(quantized_gather_trial, 24); }
TEST_CASE("gather_rows of a quantised table conforms") { check_conformance(quantized_gather_trial); }

// tools/dev/gguf_digests.py prints both lists of digests.
TEST_CASE("blocks have the values that the gguf package gives them") {
  constexpr std::array<std::uint32_t, 8> digests{0xfad6a92f, 0xe6fd0fea, 0x687824f4, 0xeabbbd16,
                                                 0x5bad85b4, 0xdf2acc16, 0x4154efef, 0xd75073ce};
  const Rig rig;
  const Gpu gpu = rig.open();
  for (const BlockFormat format : block_formats) {
    CAPTURE(to_string(format));
    // Without bit 6 of any odd byte, every FP16 scale is finite. Some are subnormal.
    std::minstd_rand random(3);
    std::vector<std::uint8_t> blocks(std::size_t{20} * 512 / block_size(format).weights *
                                     block_size(format).bytes);
    for (std::size_t i = 0; i < blocks.size(); ++i)
      blocks[i] = static_cast<std::uint8_t>(random() >> 8U & (i % 2 == 0 ? 0xffU : 0xbfU));
    const auto weights = QuantizedWeights::from_blocks(gpu, DeviceTensor<std::uint8_t>::upload(gpu, blocks),
                                                       format, {20, 512});
    CHECK_EQ(digest_of(values_of(gpu, weights)), digests.at(static_cast<std::size_t>(format)));
    CHECK_EQ(digest_of(decoded(format, blocks)), digests.at(static_cast<std::size_t>(format)));
  }
}

TEST_CASE("quantize rounds as the gguf package does") {
  constexpr std::array<std::uint32_t, 5> digests{0xdffe9b6d, 0xf21baba1, 0xf92d46f5, 0x2fe95bcf, 0x494e2b19};
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto dense = DeviceTensor<float>::upload(gpu, dense_sample(), {24, 160});
  for (std::size_t i = 0; i < digests.size(); ++i) {
    CAPTURE(i);
    CHECK_EQ(digest_of(values_of(gpu, ops::quantize(gpu, dense, block_formats.at(i)))), digests.at(i));
  }
}

TEST_CASE("quantize stays within a step of any weights, and keeps a NaN") {
  check_answers(
      [](Trial& t) {
        const Shape shape{t.between(1, 20), 32 * t.between(1, 5)};
        const auto choice = static_cast<std::size_t>(t.between(0, 4));
        Numbers values = t.numbers(shape.size(), -1, 1);
        const bool spoilt = t.one_in(3);
        if (spoilt) values.at(7) = NAN;
        const Tensor& dense = t.tensor(t.float_type(), shape, values);
        const Tensor& out = t.output(DType::f32, shape);
        t.run([choice, &dense, &out](const Stream& s) {
          ops::dequantize(s, ops::quantize(s, dense, block_formats.at(choice)), out);
        });
        values = dense.values();
        if (spoilt) std::fill_n(values.begin(), 32, NAN);
        t.expect(out, values, 1e-3 + std::array{1 / 254., 1 / 8., 1 / 15., 1 / 16., 1 / 31.}.at(choice));
      },
      20);
}

TEST_CASE("quantised weights take little more memory than their blocks, and joining copies nothing") {
  const Rig rig;
  const Gpu gpu = rig.open();
  for (const BlockFormat format : block_formats) {
    const auto blocks = DeviceTensor<std::uint8_t>::upload(gpu, random_blocks(format, 4096, 1, 1));
    const auto weights = QuantizedWeights::from_blocks(gpu, blocks, format, {16, 256});
    CHECK_LE(100 * weights.bytes(), 106 * blocks.size());
    QuantizedWeights both;
    CHECK_FALSE(gpu.capture_if_any([&] { both = QuantizedWeights::join({weights, weights}); }).has_value());
    CHECK(both.shape() == Shape{32, 256});
    CHECK_EQ(both.bytes(), 2 * weights.bytes());
  }
}

TEST_CASE("what cannot become quantised weights is refused with its cause") {
  const Rig rig;
  const Gpu gpu = rig.open();
  using Weights = QuantizedWeights;
  const auto bytes = DeviceTensor<std::uint8_t>::zeros(gpu, {144});
  CHECK_REFUSED(Weights::from_blocks(gpu, bytes, BlockFormat::q4_k, {2, 256}), invalid_argument, "144 bytes",
                "q4_k has 288");
  CHECK_REFUSED(Weights::from_blocks(gpu, bytes, BlockFormat::q4_k, {2, 128}), invalid_argument,
                "multiple of 256");
  CHECK_REFUSED(Weights::from_blocks(gpu, bytes, BlockFormat::q4_0, {256}), invalid_argument, "[n, k]");

  const auto codes = DeviceTensor<std::int8_t>::zeros(gpu, {4, 64});
  const auto scales = DeviceTensor<float>::zeros(gpu, {2, 2});
  CHECK_REFUSED(Weights::from_codes(gpu, bytes, scales), invalid_argument, "i8 or f8_e4m3");
  CHECK_REFUSED(Weights::from_codes(gpu, codes, scales), invalid_argument, "scales has shape [2, 2]",
                "`block`");
  CHECK_REFUSED(Weights::from_codes(gpu, codes, scales, {{2, 16}}), invalid_argument, "multiple of 32");
  CHECK_REFUSED(Weights::from_codes(gpu, codes, scales, {{1, 32}}), invalid_argument,
                "must have shape [4, 2]");
  CHECK_REFUSED(ops::quantize(gpu, scales, BlockFormat::q8_0), invalid_argument, "[2, 2]", "multiple of 32");
  CHECK_REFUSED(ops::quantize(gpu, scales, BlockFormat::q4_k), unsupported,
                "q4_k can be loaded but not made");
  CHECK_REFUSED(gpu.capture([&] { Weights::from_codes(gpu, codes, scales, {{2, 32}}); }), capture,
                "before it");

  const auto four = Weights::from_codes(gpu, codes, scales, {{2, 32}});
  const auto sixteen = ops::quantize(gpu, DeviceTensor<Half>::zeros(gpu, {16, 32}), BlockFormat::q4_0);
  CHECK_REFUSED(Weights::join({four, four}), invalid_argument, "row 4", "multiple of 16");
  CHECK_REFUSED(Weights::join({sixteen, four}), invalid_argument, "[4, 64]", "[16, 32]");
  CHECK_REFUSED(Weights::join(std::vector(9, sixteen)), unsupported, "more than 8 parts");
  CHECK_REFUSED(ops::dequantize(gpu, four, scales), invalid_argument, "out has shape [2, 2]", "[4, 64]");
}

TEST_CASE_TEMPLATE("an FP8 number converts to the nearest, and back", T, Float8E4M3, Float8E5M2) {
  constexpr bool has_infinity = std::is_same_v<T, Float8E5M2>;
  const auto value_of = [](unsigned bits) {
    return static_cast<float>(T::from_bits(static_cast<std::uint8_t>(bits)));
  };
  constexpr unsigned largest = has_infinity ? 0x7b : 0x7e;
  CHECK_EQ(value_of(largest), has_infinity ? 57344 : 448);
  CHECK_EQ(value_of(1), has_infinity ? 0x1p-16F : 0x1p-9F);
  for (unsigned bits = 0; bits < largest; ++bits) {
    const float middle = (value_of(bits) + value_of(bits + 1)) / 2;
    CHECK_EQ(T(-value_of(bits)).bits(), bits + 128);
    CHECK_EQ(T(middle).bits(), bits + bits % 2);
    CHECK_EQ(T(std::nextafter(middle, 0.F)).bits(), bits);
    CHECK_EQ(T(std::nextafter(middle, 1e9F)).bits(), bits + 1);
  }
  CHECK(std::isnan(static_cast<float>(T(NAN))));
  CHECK_EQ(std::isinf(static_cast<float>(T(1e9F))), has_infinity);
  CHECK_EQ(std::isnan(static_cast<float>(T(1e9F))), !has_infinity);
  CHECK_EQ(to_string(dtype_of<T>), has_infinity ? "f8_e5m2" : "f8_e4m3");
}

TEST_CASE("the suite of quantised products passes its own checks" * simulator_only()) {
  const TempDir folder;
  const auto shapes = folder.write(
      "shapes.json", R"({"quantized": {"columns": ["m", "n", "k"], "rows": [[2, 40, 256], [17, 16, 256]]}})");
  const Outcome outcome = run_cli({"bench", "quantized", "--simulate", "--json", "--shapes", shapes});
  INFO(outcome.output);
  CHECK_EQ(outcome.status, 0);
  CHECK(outcome.says("17x16x256"));
  CHECK_FALSE(outcome.says("null"));
}
