#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("group_norm agrees with FP64") {
  check_answers(small_group_norm, 60);
  check_answers([](Trial& t) { group_norm_trial(t, 3, 2800); }, 4);
}

TEST_CASE("group_norm conforms") { check_conformance(small_group_norm); }

TEST_CASE("group_norm refuses groups that do not divide the channels") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {2, 6});
  CHECK_REFUSED((ops::group_norm(gpu, x, {}, {}, x, {.groups = 4})), invalid_argument, "6 channels",
                "4 groups");
  ops::group_norm(gpu, x, {}, {}, x, {.groups = 3});
  CHECK_EQ(x.download(gpu), std::vector<float>(12));
}
