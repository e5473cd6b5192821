#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("top_k agrees with a stable sort") {
  check_answers(small_top_k, 48);
  check_answers([](Trial& t) { top_k_trial(t, 2, t.among({8195, 17000}), 50); }, 4);
  check_answers([](Trial& t) { top_k_trial(t, 1, 70000, 1024); }, on_gpu() ? 12 : 1);
}

TEST_CASE("top_k conforms") { check_conformance(small_top_k); }

TEST_CASE("top_k refuses more than a row has, or than its limit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {2000});
  const auto values = DeviceTensor<float>::zeros(gpu, {1025});
  const auto indices = DeviceTensor<int>::zeros(gpu, {1025});
  CHECK_REFUSED(ops::top_k(gpu, x, values, indices), unsupported, "limit of 1024");
  CHECK_REFUSED(ops::top_k(gpu, x.slice(0, 0, 9), values, indices), invalid_argument, "[1025]", "[9]");
}
