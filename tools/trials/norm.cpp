#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {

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

}  // namespace barecuda::trials
