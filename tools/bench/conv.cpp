#include "bench/conv.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "bench/math_suite.hpp"
#include "math/problem.hpp"

namespace barecuda::bench {
namespace {

using std::int64_t;

/// One element of relu(convolution + bias). Both layouts read the same flat values, each in its own order.
double conv_reference(const detail::ConvProblem& c, const RandomOperands& values, int64_t index) {
  const bool nhwc = c.layout == Layout::nhwc;
  const auto at = [&](int64_t outer, int64_t channel, int64_t channels, int64_t pixel, int64_t pixels) {
    return outer * channels * pixels + (nhwc ? pixel * channels + channel : channel * pixels + pixel);
  };
  const int64_t pixels = c.p * c.q;
  const int64_t image = index / (c.k * pixels);
  const int64_t filter = nhwc ? index % c.k : index / pixels % c.k;
  const int64_t pixel = nhwc ? index / c.k % pixels : index % pixels;
  const int64_t channels = c.c / c.groups;
  const int64_t first_channel = filter / (c.k / c.groups) * channels;
  double sum = values.bias[filter];
  for (int64_t tap = 0; tap < c.r * c.s; ++tap) {
    const int64_t y = pixel / c.q * c.stride_h - c.pad_h + tap / c.s * c.dilation_h;
    const int64_t x = pixel % c.q * c.stride_w - c.pad_w + tap % c.s * c.dilation_w;
    if (y < 0 || y >= c.h || x < 0 || x >= c.w) continue;
    for (int64_t channel = 0; channel < channels; ++channel) {
      sum += values.input[at(image, first_channel + channel, c.c, y * c.w + x, c.h * c.w)] *
             values.weights[at(filter, channel, channels, tap, c.r * c.s)];
    }
  }
  return std::max(sum, 0.0);
}

std::vector<Contender> conv_contenders(Conv2d spec, const Gpu& gpu, const MathMode& mode,
                                       const RandomOperands& values) {
  const ConvPlanner planner(gpu);
  const auto on = [&](Engine engine, Math math, Layout layout) {
    spec.type = mode.type;
    spec.math = math;
    spec.engine = engine;
    spec.layout = layout;
    Contender contender = contender_for(
        gpu, planner.plan(spec), std::bind_front(conv_reference, detail::resolve(spec), std::cref(values)));
    if (engine == Engine::vendor) contender.config = detail::cat(layout, ' ', contender.config);
    return contender;
  };
  return {on(Engine::builtin, mode.math, planner.preferred_layout(mode.type, mode.math, Engine::builtin)),
          on(Engine::vendor, mode.peer_math(), Layout::nchw),
          on(Engine::vendor, mode.peer_math(), Layout::nhwc)};
}

std::string conv_name(const detail::ConvProblem& c) {
  std::string name =
      detail::cat(c.n, 'x', c.c, 'x', c.h, 'x', c.w, '-', c.k, 'x', c.r, 'x', c.s, "-s", c.stride_w);
  if (c.dilation_w != 1) name += detail::cat("-d", c.dilation_w);
  if (c.groups != 1) name += detail::cat("-g", c.groups);
  return name;
}

std::vector<MathCase> conv_cases(const cli::ShapeList& shapes) {
  std::vector<MathCase> cases;
  cases.reserve(shapes.conv.size());
  for (const Conv2d& spec : shapes.conv) {
    const detail::ConvProblem c = detail::resolve(spec);
    cases.push_back({.name = conv_name(c),
                     .shape = {{"n", c.n},
                               {"c", c.c},
                               {"h", c.h},
                               {"w", c.w},
                               {"k", c.k},
                               {"r", c.r},
                               {"s", c.s},
                               {"stride", c.stride_w},
                               {"pad_h", c.pad_h},
                               {"pad_w", c.pad_w},
                               {"dilation", c.dilation_w},
                               {"groups", c.groups}},
                     .terms = c.c / c.groups * c.r * c.s,
                     .sizes = {.input = c.n * c.c * c.h * c.w,
                               .weights = c.k * (c.c / c.groups) * c.r * c.s,
                               .bias = c.k,
                               .out = c.n * c.k * c.p * c.q},
                     .contenders = std::bind_front(conv_contenders, spec)});
  }
  return cases;
}

}  // namespace

cli::Command conv_command() {
  return math_suite_command("conv", "Time the built-in convolution, with bias and ReLU, against cuDNN",
                            conv_cases);
}

}  // namespace barecuda::bench
