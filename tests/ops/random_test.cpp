#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("the reference Philox gives the published answer for zeros") {
  CHECK(philox_of({}, 0) == PhiloxWords{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
}

TEST_CASE("random numbers are Philox's, whatever the layout") { check_answers(random_trial, 36); }
TEST_CASE("random numbers conform") { check_conformance(random_trial); }

TEST_CASE("uniform numbers stay in their range after rounding") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto out = DeviceTensor<BFloat16>::uninitialized(gpu, {500});
  ops::random_uniform(gpu, out, {.low = 1.001F, .high = 1.0234375F});
  const auto inside = [](BFloat16 v) { return v == BFloat16(1.0078125F) || v == BFloat16(1.015625F); };
  CHECK(std::ranges::all_of(out.download(gpu), inside));
  CHECK_REFUSED((ops::random_uniform(gpu, out, {.low = 1.001F, .high = 1.002F})), invalid_argument, "bf16");
  CHECK_REFUSED((ops::random_normal(gpu, out, {.seed = DeviceTensor<int>::zeros(gpu, {2})})),
                invalid_argument, "seed has shape [2]");
}
