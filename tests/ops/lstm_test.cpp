#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("lstm agrees with FP64") { check_answers(small_lstm, 36); }

TEST_CASE("lstm agrees with FP64 on each persistent kernel, and with too many sequences for them") {
  // One heavy CTA, and a team of light ones, or on a small GPU of heavy ones.
  for (const int units : {100, 128, 136}) check_answers([=](Trial& t) { lstm_trial(t, 2, 5, units); }, 2);
  check_answers([](Trial& t) { lstm_trial(t, 4 * t.gpu().info().sm_count + 1, 4, 3); }, 2);
  if (!on_gpu()) return;
  for (const int units : {256, 500, 640, 1100})
    check_answers([=](Trial& t) { lstm_trial(t, 2, 6, units); }, 1);
  check_answers([](Trial& t) { lstm_trial(t, 40, 5, 200); }, 1);
}

TEST_CASE("lstm conforms") {
  check_conformance(small_lstm);
  if (on_gpu()) check_conformance([](Trial& t) { lstm_trial(t, t.batch(2), 6, 136); });
}

TEST_CASE("a team of light CTAs shares a layer") {
  const Rig rig({.devices = {{.sm_count = 20}}});
  const Gpu gpu = rig.open();
  Trial trial(gpu, 3, Arrangement::padded);
  lstm_trial(trial, 1, 5, 130);
  trial.enqueue(gpu);
  CHECK_EQ(trial.problem(trial.download(gpu)), "");
}

TEST_CASE("lstm names the weights that do not fit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto zeros = [&](const Shape& shape) { return DeviceTensor<float>::zeros(gpu, shape); };
  const ops::LstmWeights weights{zeros({8, 3}), zeros({8, 2})};
  CHECK_REFUSED(ops::lstm(gpu, zeros({1, 4, 5}), weights, zeros({1, 4, 2})), invalid_argument,
                "weights.input has shape [8, 3]", "x has shape [1, 4, 5]");
  CHECK_REFUSED(ops::lstm(gpu, zeros({1, 4, 3}), weights, weights, zeros({1, 4, 2})), invalid_argument,
                "[1, 4, 4]");
}
