#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>
#include <cmath>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("sample draws only tokens that its options allow") {
  check_answers(small_sample, 48);
  check_answers([](Trial& t) { sample_trial(t, 1, 33001); }, 4);
}

TEST_CASE("sample conforms") { check_conformance(small_sample); }

TEST_CASE("sample draws each token as often as it should") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const std::int64_t draws = on_gpu() ? 200000 : 1500;
  Trial t(gpu, 7, Arrangement::dense);
  const Tensor& row =
      t.uniform(DType::f32, {45}, -1.5, 1.5);  // Some threads have two tokens, and some have one.
  const AnyView logits = row.view().restride({draws, 45}, std::array<std::int64_t, 2>{0, 1});
  const auto out = DeviceTensor<int>::uninitialized(gpu, {draws});
  for (const ops::SampleOptions& options : {ops::SampleOptions{.temperature = 1.5F},
                                            {.top_p = 0.5F},
                                            {.temperature = 0.7F, .top_k = 9, .top_p = 0.8F}}) {
    ops::sample(gpu, logits, out, options);
    Answer counts(Shape{45});
    for (const int token : out.download(gpu)) ++counts[token];
    Answer probabilities(sampling_probabilities(row.values(), options, 0));
    double chi_square = 0;
    double cells = 0;
    for (int token = 0; token < 45; ++token) {
      const double expected = probabilities[token] * static_cast<double>(draws);
      if (expected == 0) CHECK_EQ(counts[token], 0);
      chi_square += expected == 0 ? 0 : std::pow(counts[token] - expected, 2) / expected;
      cells += expected == 0 ? 0 : 1;
    }
    CHECK_LT(chi_square, cells + 4 * std::sqrt(2 * cells));
  }
}

TEST_CASE("sample takes its seed and offset from the device, and survives bad logits") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto logits = DeviceTensor<float>::zeros(gpu, {8, 100});
  const auto out = DeviceTensor<int>::uninitialized(gpu, {8});
  const auto drawn = [&](const ops::SampleOptions& options) {
    ops::sample(gpu, logits, out, options);
    return out.download(gpu);
  };
  const auto seed = DeviceTensor<std::uint64_t>::upload(gpu, std::array{std::uint64_t{1} << 40U});
  const auto offset = DeviceTensor<int>::upload(gpu, std::array{3});
  const std::vector<int> tokens = drawn({.seed = seed, .offset = offset});
  CHECK_EQ(tokens, drawn({.seed = std::uint64_t{1} << 40U, .offset = 3}));
  CHECK_NE(tokens, drawn({.seed = seed, .offset = 4}));
  CHECK_NE(tokens, drawn({.seed = 0, .offset = 3}));

  logits.fill(gpu, -INFINITY);
  logits.select(0, 1).select(0, 7).fill(gpu, NAN);
  logits.select(0, 2).select(0, 9).fill(gpu, INFINITY);
  CHECK_EQ(drawn({.top_p = 0.5F}), std::vector{0, 7, 9, 0, 0, 0, 0, 0});
  CHECK_REFUSED(drawn({.top_p = 1.5F}), invalid_argument, "top_p is 1.5");
  CHECK_REFUSED(drawn({.temperature = -1}), invalid_argument, "temperature is -1");
}
