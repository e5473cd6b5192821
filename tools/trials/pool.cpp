#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

struct PoolSide {
  std::int64_t window, stride, padding, inputs, outputs;

  PoolSide(Trial& t, bool round_up)
      : window(t.between(1, 5)),
        stride(t.between(1, 3)),
        padding(t.between(0, window / 2)),
        inputs(t.between(window, 9)),
        outputs((inputs + 2 * padding - window + (round_up ? stride - 1 : 0)) / stride + 1) {
    if ((outputs - 1) * stride >= inputs + padding) --outputs;
  }
  [[nodiscard]] std::int64_t begin(std::int64_t output) const { return output * stride - padding; }
  [[nodiscard]] std::int64_t end(std::int64_t output) const {
    return std::min(begin(output) + window, inputs + padding);
  }
};

}  // namespace

void pool_trial(Trial& t) {
  const bool round_up = t.one_in(2), averages = t.one_in(2), last = !t.one_in(3);
  const std::int64_t images = t.batch(2), channels = t.length(16);
  const PoolSide h(t, round_up), w(t, round_up);
  const auto shape_of = [&](std::int64_t height, std::int64_t width) {
    return last ? Shape{images, height, width, channels} : Shape{images, channels, height, width};
  };
  Numbers values = t.numbers(shape_of(h.inputs, w.inputs).size(), -3, 1);
  if (!values.empty() && t.one_in(3)) values.front() = NAN;
  const Tensor& x = t.tensor(t.float_type(), shape_of(h.inputs, w.inputs), values);
  const Tensor& out = t.output(t.float_type(), shape_of(h.outputs, w.outputs));
  const ops::PoolOptions options{.window = {h.window, w.window},
                                 .stride = Spatial{h.stride, w.stride},
                                 .padding = {h.padding, w.padding},
                                 .layout = last ? Layout::nhwc : Layout::nchw,
                                 .round_up = round_up,
                                 .counts_padding = t.one_in(2)};
  t.run([&, options, averages](const Stream& s) {
    ops::pool2d(s, averages ? ops::Pooling::average : ops::Pooling::max, x, out, options);
  });

  Answer answer(out.view().shape());
  const std::int64_t depth = last ? channels : 1;
  for (std::int64_t i = 0; i < out.size(); ++i) {
    const std::int64_t column = i / depth % w.outputs, row = i / depth / w.outputs % h.outputs;
    const std::int64_t plane = i / depth / w.outputs / h.outputs;
    double sum = 0, count = 0, most = minus_infinity;
    for (std::int64_t y = h.begin(row); y < h.end(row); ++y) {
      for (std::int64_t z = w.begin(column); z < w.end(column); ++z) {
        const bool inside = y >= 0 && y < h.inputs && z >= 0 && z < w.inputs;
        count += inside || options.counts_padding ? 1 : 0;
        if (!inside) continue;
        const double value = x[((plane * h.inputs + y) * w.inputs + z) * depth + i % depth];
        sum += value;
        most = std::max(most, value);
      }
    }
    answer[i] = averages || std::isnan(sum) ? sum / count : most;
  }
  t.expect(out, answer.values, averages ? 1e-6 : 0);
}

}  // namespace barecuda::trials
