#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("pad adds a constant, a reflection or the edge") { check_answers(pad_trial, 72); }
TEST_CASE("pad conforms") { check_conformance(pad_trial); }

TEST_CASE("only a constant can pad nothing") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto nothing = DeviceTensor<float>::zeros(gpu, {0});
  const auto out = DeviceTensor<float>::zeros(gpu, {2});
  ops::pad(gpu, nothing, out, {.after = {2}, .value = 5});
  CHECK_EQ(out.download(gpu), std::vector{5.F, 5.F});
  CHECK_REFUSED((ops::pad(gpu, nothing, out, {.after = {2}, .mode = ops::Padding::edge})), invalid_argument,
                "too short");
  CHECK_REFUSED((ops::pad(gpu, nothing, out, {.after = {3}})), invalid_argument, "must have shape [3]");
}
