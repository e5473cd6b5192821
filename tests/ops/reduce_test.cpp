#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>
#include <cmath>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("reduce and argmax agree with FP64") {
  check_answers(small_reduction, 100);
  check_answers(
      [](Trial& t) {
        const std::int64_t length = t.between(8200, 20000);
        reduce_trial(t, 2, length, t.between(1, 2));
      },
      24);
}

TEST_CASE("reduce and argmax conform") { check_conformance(small_reduction); }

TEST_CASE("a reduction takes the last axis unless told, and can give a scalar") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::upload(gpu, std::array{-0.F, 0.F, -INFINITY});
  const auto index = DeviceTensor<int>::uninitialized(gpu, {});
  ops::argmax(gpu, x, index);
  CHECK_EQ(index.download(gpu), std::vector{0});
  CHECK_REFUSED((ops::argmax(gpu, x, index, {.axis = 1})), invalid_argument, "no axis 1");
  CHECK_REFUSED((ops::argmax(gpu, x, index, {.lengths = DeviceTensor<int>::zeros(gpu, {3})})),
                invalid_argument, "lengths has shape [3]");
}
