#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("pool2d agrees with FP64") { check_answers(pool_trial, 84); }
TEST_CASE("pool2d conforms") { check_conformance(pool_trial); }

TEST_CASE("pool2d refuses a window that does not fit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {1, 1, 4, 4});
  const auto out = DeviceTensor<float>::zeros(gpu, {1, 1, 3, 3});
  constexpr auto most = ops::Pooling::max;
  CHECK_REFUSED(ops::pool2d(gpu, most, x, out), invalid_argument, "must have shape [1, 1, 2, 2]");
  CHECK_REFUSED((ops::pool2d(gpu, most, x, out, {.window = 5})), invalid_argument, "does not fit 4 pixels");
  CHECK_REFUSED((ops::pool2d(gpu, most, x, out, {.padding = 2})), invalid_argument, "half the window");
}
