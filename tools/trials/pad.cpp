#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {

void pad_trial(Trial& t) {
  const auto mode = t.among({ops::Padding::constant, ops::Padding::reflect, ops::Padding::edge});
  const Shape shape{t.batch(2), t.between(1, 5), t.length(t.one_in(8) ? 1500 : 40)};
  const auto amount = [&](std::int64_t extent) {
    return t.between(0, mode == ops::Padding::reflect ? extent - 1 : 6);
  };
  const bool pads_last = !t.one_in(3);
  const ops::PadOptions options{.before = {amount(shape[1]), pads_last ? amount(shape[2]) : 0},
                                .after = {amount(shape[1]), pads_last ? amount(shape[2]) : 0},
                                .mode = mode,
                                .value = -3};
  const std::int64_t height = options.before[0] + shape[1] + options.after[0];
  const std::int64_t width = options.before[1] + shape[2] + options.after[1];
  const Tensor& x = t.uniform(t.one_in(5) ? DType::i32 : t.float_type(), shape, 0, 100);
  const Tensor& out = t.output(x.type(), {shape[0], height, width});
  t.run([&, options](const Stream& s) { ops::pad(s, x, out, options); });

  const auto source = [&](std::int64_t index, std::int64_t extent) {
    if (mode == ops::Padding::edge) return std::clamp<std::int64_t>(index, 0, extent - 1);
    if (mode == ops::Padding::reflect) return index < extent ? std::abs(index) : 2 * extent - 2 - index;
    return index < extent ? index : -1;
  };
  Answer answer(out.view().shape());
  for (std::int64_t i = 0; i < out.size(); ++i) {
    const std::int64_t row = source(i / width % height - options.before[0], shape[1]);
    const std::int64_t column = source(i % width - options.before[1], shape[2]);
    answer[i] =
        row < 0 || column < 0 ? options.value : x[(i / width / height * shape[1] + row) * shape[2] + column];
  }
  t.expect(out, answer.values);
}

}  // namespace barecuda::trials
