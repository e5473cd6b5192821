#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("layer_norm and rms_norm agree with FP64") {
  check_answers(small_norm, 72);
  check_answers([](Trial& t) { norm_trial(t, {t.between(1, 2), t.among({4104, 9001, 17000})}); }, 16);
}

TEST_CASE("the norms agree with FP64 when the rows fill the GPU") {
  check_answers(
      [](Trial& t) {
        const std::int64_t columns = t.among({40, 768, 2056});
        norm_trial(t, {t.gpu().info().sm_count * std::int64_t{8300} / columns, columns});
      },
      on_gpu() ? 2 : 10);
}

TEST_CASE("the norms conform") { check_conformance(small_norm); }

TEST_CASE("the norms refuse operands that do not fit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {4, 6});
  const auto y = DeviceTensor<float>::zeros(gpu, {4, 6});
  const auto five = DeviceTensor<float>::zeros(gpu, {5});
  CHECK_REFUSED(ops::layer_norm(gpu, x, {}, five, y), invalid_argument, "bias has shape [5]", "[6]",
                "[4, 6]");
  CHECK_REFUSED(ops::rms_norm(gpu, x, y.select(0, 1), y), invalid_argument, "out overlaps weight");
  CHECK_REFUSED((ops::rms_norm(gpu, x, {}, x, {.sum = y})), invalid_argument, "residual is not");
  CHECK_REFUSED((ops::rms_norm(gpu, x, {}, x, {.residual = y, .sum = x})), invalid_argument,
                "out overlaps sum");
  CHECK_REFUSED((ops::rms_norm(gpu, x, {}, x, {.epsilon = -1})), invalid_argument, "epsilon is -1");
}
