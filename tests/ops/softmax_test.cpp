#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <cmath>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("softmax agrees with FP64") {
  check_answers(small_softmax, 60);
  check_answers([](Trial& t) { softmax_trial(t, {t.between(1, 2), t.among({8200, 17001, 33000})}); }, 12);
}

TEST_CASE("softmax agrees with FP64 when the rows fill the GPU") {
  check_answers(
      [](Trial& t) {
        const std::int64_t columns = t.among({40, 768, 2056});
        softmax_trial(t, {t.gpu().info().sm_count * std::int64_t{8300} / columns, columns});
      },
      on_gpu() ? 2 : 10);
}

TEST_CASE("softmax conforms") { check_conformance(small_softmax); }

TEST_CASE("softmax passes NaN on, and leaves other rows alone") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, NAN, 3.F, 3.F}, {2, 2});
  ops::softmax(gpu, x, x);
  const std::vector<float> out = x.download(gpu);
  CHECK((std::isnan(out[0]) && std::isnan(out[1])));
  CHECK_EQ(out[2], 0.5F);
}

TEST_CASE("a refusal names the operand, and says what is wrong with it") {
  const Rig rig;
  const Gpu gpu = rig.open();
  auto x = DeviceTensor<float>::zeros(gpu, {4, 6});
  const auto other = DeviceTensor<float>::zeros(gpu, {6, 4});
  CHECK_REFUSED(ops::softmax(gpu, x, other), invalid_argument, "ops::softmax: out", "[6, 4]", "[4, 6]");
  CHECK_REFUSED(ops::softmax(gpu, DeviceTensor<int>::zeros(gpu, {4, 6}), x), invalid_argument, "x holds i32",
                "f32, f16 or bf16");
  CHECK_REFUSED(ops::softmax(gpu, x.slice(0, 0, 3), x.slice(0, 1, 4)), invalid_argument,
                "out partly overlaps x");
  CHECK_REFUSED(ops::softmax(gpu, x.select(0, 0).select(0, 0), x), invalid_argument, "at least 1 axis");
  CHECK_REFUSED((ops::log_softmax(gpu, x, x, {.scale = 0})), invalid_argument, "ops::log_softmax: scale");
  // Interleaved views share no element.
  ops::softmax(gpu, x.slice(1, 0, 6, 2), x.slice(1, 1, 6, 2));
  const DeviceTensor<float> taken = std::move(x);
  // NOLINTNEXTLINE(bugprone-use-after-move): the mistake under test
  CHECK_REFUSED(ops::softmax(gpu, x, taken), invalid_argument, "x has been moved from");
}

TEST_CASE("a loop of eager calls allocates working memory once") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {17001});
  const std::size_t live = gpu.counters().live_bytes;
  ops::softmax(gpu, x, x);
  const auto allocations = gpu.counters().allocations.count;
  ops::softmax(gpu, x, x);
  CHECK_EQ(gpu.counters().allocations.count, allocations);
  CHECK_GT(gpu.counters().live_bytes, live);
  gpu.trim();
  CHECK_EQ(gpu.counters().live_bytes, live);
}
