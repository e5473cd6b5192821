#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>
#include <cmath>

#include "ops/harness/reference.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

void norm_trial(Trial& t, const Shape& shape) {
  const std::int64_t columns = shape[shape.rank() - 1];
  const bool centres = t.one_in(2);
  const DType type = t.float_type();
  const bool far = type == DType::f32 && t.one_in(2);  // The mean dwarfs the deviation.
  const Tensor& x = far ? t.uniform(type, shape, 9999, 10001) : t.uniform(type, shape, -1, 3);
  const Optional weight = maybe(t, {columns}), bias = maybe(t, {columns});
  const Optional residual = far ? Optional() : maybe(t, shape);
  Optional sum;
  if (residual && !t.one_in(3)) sum = t.one_in(2) ? *residual : t.output(t.float_type(), shape);
  const Tensor& out = t.one_in(4) ? x : t.output(t.float_type(), shape);
  const float epsilon = t.among({1e-5F, 0.1F});
  t.run([=, &x, &out](const Stream& s) {
    if (centres) {
      return ops::layer_norm(s, x, weight.view(), bias.view(), out,
                             {.epsilon = epsilon, .residual = residual.view(), .sum = sum.view()});
    }
    ops::rms_norm(s, x, weight.view(), out,
                  {.epsilon = epsilon, .bias = bias.view(), .residual = residual.view(), .sum = sum.view()});
  });

  Answer sums(shape), answer(shape);
  const auto count = static_cast<double>(columns);
  for (std::int64_t row = 0; row < x.size(); row += columns) {
    double mean = 0;
    double variance = 0;
    for (std::int64_t i = row; i < row + columns; ++i) {
      sums[i] = static_cast<float>(x[i] + residual.at(i));
      mean += centres ? sums[i] / count : 0;
    }
    for (std::int64_t i = row; i < row + columns; ++i)
      variance += (sums[i] - mean) * (sums[i] - mean) / count;
    for (std::int64_t i = 0; i < columns; ++i)
      answer[row + i] = (sums[row + i] - mean) / std::sqrt(variance + epsilon) * weight.at(i, 1) + bias.at(i);
  }
  if (sum) t.expect(*sum, sums.values);
  t.expect(out, answer.values, 3e-6);
}

void small_norm(Trial& t) { norm_trial(t, {t.batch(3), t.between(1, 4), t.length(1200)}); }

}  // namespace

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
