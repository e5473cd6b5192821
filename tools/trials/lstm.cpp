#include <algorithm>
#include <cmath>
#include <numeric>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

struct TrialDirection {
  const Tensor& input;
  const Tensor& recurrent;
  Optional input_bias, recurrent_bias;

  [[nodiscard]] ops::LstmWeights weights() const {
    return {input, recurrent, input_bias.view(), recurrent_bias.view()};
  }

  /// `x` starts at the step's inputs.
  void step(const double* x, std::span<double> hidden, std::span<double> cell) const {
    const std::int64_t inputs = input.view().shape()[1], units = std::ssize(hidden);
    Answer gates(Shape{4 * units});
    for (std::int64_t row = 0; row < 4 * units; ++row) {
      gates[row] = input_bias.at(row) + recurrent_bias.at(row) +
                   std::inner_product(x, x + inputs, input.values().data() + row * inputs, 0.0) +
                   std::inner_product(hidden.data(), hidden.data() + units,
                                      recurrent.values().data() + row * units, 0.0);
    }
    for (std::size_t i = 0; i < hidden.size(); ++i) {
      const auto gate = [&](int which, Activation activation) {
        return activated(activation, gates[which * units + static_cast<std::int64_t>(i)]);
      };
      cell[i] =
          gate(1, Activation::sigmoid) * cell[i] + gate(0, Activation::sigmoid) * gate(2, Activation::tanh);
      hidden[i] = gate(3, Activation::sigmoid) * std::tanh(cell[i]);
    }
  }
};

}  // namespace

void lstm_trial(Trial& t, std::int64_t batch, std::int64_t steps, std::int64_t units) {
  const std::int64_t inputs = t.length(12), count = t.between(1, 2);
  const Tensor& x = t.uniform(t.float_type(), {batch, steps, inputs});
  const double bound = 1.5 / std::sqrt(units);
  std::vector<TrialDirection> directions;
  while (std::ssize(directions) < count) {
    directions.push_back({t.uniform(x.type(), {4 * units, inputs}),
                          t.uniform(x.type(), {4 * units, units}, -bound, bound), maybe(t, {4 * units}),
                          maybe(t, {4 * units})});
  }
  const Shape state{count, batch, units};
  const Optional hidden = t.one_in(3) ? Optional() : Optional(t.uniform(x.type(), state));
  const Optional cell = maybe(t, state);
  const Optional lengths = t.one_in(2) ? Optional() : Optional(t.integers({batch}, -1, steps + 1));
  const Tensor& out = t.output(x.type(), {batch, steps, count * units});
  const bool reversed = count == 1 && t.one_in(2);
  t.run([=, &x, &out](const Stream& s) {
    const ops::LstmOptions options{
        .hidden = hidden.view(), .cell = cell.view(), .lengths = lengths.view(), .reversed = reversed};
    if (count == 1) return ops::lstm(s, x, directions[0].weights(), out, options);
    ops::lstm(s, x, directions[0].weights(), directions[1].weights(), out, options);
  });

  Answer answer(out.view().shape());
  Answer hiddens = hidden ? Answer((*hidden).values()) : Answer(state);
  Answer cells = cell ? Answer((*cell).values()) : Answer(state);
  for (std::int64_t team = 0; team < count * batch; ++team) {
    const std::int64_t direction = team / batch, sequence = team % batch;
    const auto length =
        static_cast<std::int64_t>(std::min(lengths.at(sequence, INFINITY), static_cast<double>(steps)));
    const std::span h(&hiddens[team * units], static_cast<std::size_t>(units));
    for (std::int64_t step = 0; step < length; ++step) {
      const std::int64_t row = sequence * steps + (reversed || direction == 1 ? length - 1 - step : step);
      directions.at(static_cast<std::size_t>(direction))
          .step(x.values().data() + row * inputs, h, {&cells[team * units], h.size()});
      std::ranges::copy(h, &answer[(row * count + direction) * units]);
    }
  }
  // Each step reads the hidden state as its type rounded it.
  const double tolerance = x.type() == DType::f32 ? 5e-6 : x.type() == DType::f16 ? 6e-4 : 5e-3;
  t.expect(out, answer.values, tolerance);
  if (hidden) t.expect(*hidden, hiddens.values, tolerance);
  if (cell) t.expect(*cell, cells.values, tolerance);
}

void small_lstm(Trial& t) {
  const std::int64_t batch = t.batch(3), steps = t.among({1, 2, 5, 11});
  lstm_trial(t, batch, steps, t.length(24));
}

}  // namespace barecuda::trials
