#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/harness/reference.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

/// The probability of each token. `slack` widens the nucleus, so that rounding at its edge is no failure.
Numbers sampling_probabilities(std::span<const double> logits, const ops::SampleOptions& options,
                               double slack) {
  std::vector<std::int64_t> order = ranking(logits);
  if (options.top_k != 0 && options.top_k < std::ssize(order))
    order.resize(static_cast<std::size_t>(options.top_k));
  const auto weight = [&, first = logits.data()](std::int64_t token) {
    if (options.temperature == 0) return token == order[0] ? 1.0 : 0.0;
    return std::exp((first[token] - first[order[0]]) / options.temperature);
  };
  double total = 0;
  for (const std::int64_t token : order) total += weight(token);
  Answer probabilities(Shape{logits.size()});
  double kept = 0;
  for (const std::int64_t token : order) {
    if (kept < (options.top_p + slack) * total) kept += probabilities[token] = weight(token);
  }
  for (double& probability : probabilities.values) probability /= kept;
  return probabilities.values;
}

ops::SampleOptions any_sampling(Trial& t) {
  return {.temperature = t.among({1.0F, 1.0F, 0.6F, 2.0F, 0.0F}),
          .top_k = t.among({0, 0, 5, 40}),
          .top_p = t.among({1.0F, 0.9F, 0.3F}),
          .seed = t.between(0, 1000)};
}

void sample_trial(Trial& t, std::int64_t rows, std::int64_t columns) {
  Numbers values = t.numbers(Shape{rows, columns}.size(), -4, 4);
  for (std::size_t i = 1; columns > 1 && i < values.size(); i += 3) values[i] = minus_infinity;
  const Tensor& logits = t.tensor(t.float_type(), {rows, columns}, values);
  const Tensor& out = t.output(DType::i32, {rows});
  ops::SampleOptions options = any_sampling(t);
  if (t.one_in(2)) options.offset = t.integers({rows}, 0, 99);
  t.run([&, options](const Stream& s) { ops::sample(s, logits, out, options); });
  t.expect(out, [&logits, options, columns](const Numbers& tokens) -> std::string {
    auto row = logits.values().begin();
    for (const double token : tokens) {
      const Numbers allowed = sampling_probabilities({row, row + columns}, options, 1e-5);
      if (token < 0 || token >= static_cast<double>(columns) || allowed[static_cast<std::size_t>(token)] == 0)
        return "token " + std::to_string(token) + " may not be drawn";
      row += columns;
    }
    return "";
  });
}

void small_sample(Trial& t) {
  const std::int64_t rows = t.batch(4);
  sample_trial(t, rows, t.length(900));
}

}  // namespace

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
