#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <cmath>

#include "ops/harness/reference.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

void rope_trial(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.between(1, 4), heads = t.between(1, 3),
                     pairs = t.length(64);
  const std::int64_t depth = 2 * pairs + (t.one_in(3) ? t.length(16) : 0);
  const Tensor& x = t.uniform(t.float_type(), {batch, tokens, heads, depth});
  const Tensor& frequencies = t.uniform(DType::f32, {pairs}, 0, 1);
  const Tensor& positions = t.integers({t.one_in(2) ? 1 : batch, tokens}, -5, t.among({100, 1000000}));
  const Tensor& out = t.one_in(2) ? x : t.output(x.type(), x.view().shape());
  ops::RopeOptions options{.interleaved = t.one_in(2), .scale = t.among({1.0F, 1.25F})};
  if (depth != 2 * pairs) options.depth = 2 * pairs;
  t.run([&, options](const Stream& s) { ops::rope(s, x, frequencies, positions, out, options); });

  Answer answer(x.values());
  for (std::int64_t row = 0; row < batch * tokens * heads; ++row) {
    for (std::int64_t i = 0; i < pairs; ++i) {
      const std::int64_t first = row * depth + (options.interleaved ? 2 * i : i);
      const std::int64_t second = first + (options.interleaved ? 1 : pairs);
      const double angle = positions[row / heads % positions.size()] * frequencies[i];
      answer[first] = options.scale * (x[first] * std::cos(angle) - x[second] * std::sin(angle));
      answer[second] = options.scale * (x[second] * std::cos(angle) + x[first] * std::sin(angle));
    }
  }
  t.expect(out, answer.values, 2e-6);
}

}  // namespace

TEST_CASE("rope agrees with FP64, at late positions too") { check_answers(rope_trial, 60); }
TEST_CASE("rope conforms") { check_conformance(rope_trial); }

TEST_CASE("rope refuses a table or positions that do not fit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {3, 2, 8});
  const auto four = DeviceTensor<float>::zeros(gpu, {4});
  const auto positions = DeviceTensor<int>::zeros(gpu, {3});
  CHECK_REFUSED((ops::rope(gpu, x, four, positions, x, {.depth = 4})), invalid_argument,
                "frequencies has shape [4]", "[2]");
  CHECK_REFUSED((ops::rope(gpu, x, four, positions, x, {.depth = 3})), invalid_argument, "even depth");
  CHECK_REFUSED(ops::rope(gpu, x, four, positions.slice(0, 0, 2), x), invalid_argument,
                "positions has shape [2]", "[3, 2]");
}
