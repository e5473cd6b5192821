#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>
#include <barecuda/tuning_store.hpp>

#include <array>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("linear agrees with FP64") { check_answers(linear_trial, 96); }
TEST_CASE("linear conforms") { check_conformance(linear_trial); }
TEST_CASE("linear on few rows agrees with FP64") { check_answers(few_rows_trial, 96); }
TEST_CASE("linear on few rows conforms") { check_conformance(few_rows_trial); }

TEST_CASE("linear on few rows is one launch with every option") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<Half>::zeros(gpu, {8, 64});
  const auto weights = DeviceTensor<Half>::zeros(gpu, {64, 64});
  const auto row = DeviceTensor<Half>::zeros(gpu, {64});
  const auto out = DeviceTensor<Half>::zeros(gpu, {8, 32});
  const ops::LinearOptions options{.norm = {ops::Norm::layer, row, row},
                                   .bias = row,
                                   .activation = Activation::silu,
                                   .gated = true,
                                   .residual = out};
  CHECK_EQ(gpu.capture([&] { ops::linear(gpu, x, weights, out, options); }).node_count(), 1);
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.norm = {.weight = row}, .gated = true})),
                invalid_argument, "norm.weight is given but norm.kind is none");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.norm = {ops::Norm::rms, out}, .gated = true})),
                invalid_argument, "norm.weight has shape [8, 32]", "[8, 64]");
}

TEST_CASE("linear is one launch where the engine can do it all, and takes overlapping rows") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::upload(gpu, std::array{1.F, 2.F, 3.F, 4.F, 5.F, 6.F, 7.F, 8.F});
  const auto weights = DeviceTensor<float>::upload(gpu, std::array{1.F, 1.F, 1.F, 1.F}, {1, 4});
  const auto out = DeviceTensor<float>::zeros(gpu, {3, 1});
  const auto square = DeviceTensor<float>::zeros(gpu, {8, 8});
  const auto sums = DeviceTensor<float>::zeros(gpu, {8});
  CHECK_EQ(gpu.capture([&] { ops::linear(gpu, x, square, sums, {.residual = sums}); }).node_count(), 1);
  ops::linear(gpu, x.any().restride({3, 4}, std::array<std::int64_t, 2>{2, 1}), weights, out);
  CHECK_EQ(out.download(gpu), std::vector{10.F, 18.F, 26.F});
}

TEST_CASE("linear consults a planner's tuning store") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const MatmulPlanner planner(gpu, TuningStore::in_memory());
  const auto x = DeviceTensor<float>::zeros(gpu, {2, 3, 8});
  const auto weights = DeviceTensor<float>::zeros(gpu, {4, 8});
  const auto out = DeviceTensor<float>::zeros(gpu, {2, 3, 4});
  ops::linear(gpu, x, weights, out, {.planner = planner});
  REQUIRE_EQ(planner.misses().size(), 1);
  CHECK_EQ(planner.misses()[0].m.value(), 6);
  CHECK_REFUSED(ops::linear(gpu, x, weights.permute({1, 0}), out), invalid_argument,
                "weights has shape [8, 4]", "[2, 3, 8]");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.gated = true})), invalid_argument,
                "must have shape [2, 3, 2]");
  CHECK_REFUSED(ops::linear(gpu, x, weights, x.slice(2, 0, 4)), invalid_argument, "out overlaps x");
  CHECK_REFUSED((ops::linear(gpu, x, weights, out, {.engine = Engine::vendor})), forbidden, "vendor");
}
