#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {

void group_norm_trial(Trial& t, std::int64_t height, std::int64_t width) {
  const std::int64_t images = t.batch(2), groups = t.between(1, 4), members = t.among({1, 2, 3, 8});
  const std::int64_t channels = groups * members, pixels = height * width;
  const bool last = t.one_in(2);
  const Shape shape = last ? Shape{images, height, width, channels} : Shape{images, channels, height, width};
  const DType type = t.float_type();
  const double centre = type == DType::f32 && t.one_in(2) ? 1000 : 1;
  const Tensor& x = t.uniform(type, shape, centre - 2, centre + 2);
  const Optional weight = maybe(t, {channels}), bias = maybe(t, {channels});
  const Tensor& out = t.one_in(4) ? x : t.output(t.float_type(), shape);
  const ops::GroupNormOptions options{.groups = groups,
                                      .epsilon = 0.01F,
                                      .layout = last ? Layout::nhwc : Layout::nchw,
                                      .activation = t.one_in(2) ? Activation::none : any_activation(t),
                                      .negative_slope = test_slope};
  t.run([=, &x, &out](const Stream& s) { ops::group_norm(s, x, weight.view(), bias.view(), out, options); });

  Answer answer(shape);
  const auto count = static_cast<double>(members * pixels);
  for (std::int64_t group = 0; group < images * groups; ++group) {
    const auto each = [&](const auto& visit) {
      for (std::int64_t i = 0; i < members * pixels; ++i) {
        const std::int64_t channel = group % groups * members + i / pixels, pixel = i % pixels;
        visit(group / groups * channels * pixels +
                  (last ? pixel * channels + channel : channel * pixels + pixel),
              channel);
      }
    };
    double mean = 0;
    double variance = options.epsilon;
    each([&](std::int64_t i, std::int64_t /*channel*/) { mean += x[i] / count; });
    each(
        [&](std::int64_t i, std::int64_t /*channel*/) { variance += (x[i] - mean) * (x[i] - mean) / count; });
    each([&](std::int64_t i, std::int64_t channel) {
      answer[i] = activated(options.activation,
                            (x[i] - mean) / std::sqrt(variance) * weight.at(channel, 1) + bias.at(channel));
    });
  }
  // The mean is one FP32 number, so its last places count.
  t.expect(out, answer.values, 3e-6 + 4e-7 * centre);
}

void small_group_norm(Trial& t) {
  const std::int64_t height = t.between(1, 4);
  group_norm_trial(t, height, t.length(40));
}

}  // namespace barecuda::trials
