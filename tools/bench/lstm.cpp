#include "bench/lstm.hpp"

#include <barecuda/ops/elementwise.hpp>
#include <barecuda/ops/lstm.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "bench/op_suite.hpp"

namespace barecuda::bench {
namespace {

struct LstmShape {
  std::int64_t batch, steps, inputs, units, layers, directions;

  [[nodiscard]] std::int64_t inputs_of(std::int64_t layer) const {
    return layer == 0 ? inputs : directions * units;
  }
  /// A direction's two matrices and two biases, one after another.
  [[nodiscard]] std::int64_t parameters_of(std::int64_t layer) const {
    return 4 * units * (inputs_of(layer) + units + 2);
  }
};

std::vector<double> widened(const Gpu& gpu, const AnyView& view) {
  const auto wide = DeviceTensor<double>::uninitialized(gpu, view.shape());
  ops::cast(gpu, view, wide);
  return wide.download(gpu);
}

/// Stacked layers with weights of the size that PyTorch starts from, and a state that is not zero.
class LstmStack {
 public:
  LstmStack(const Gpu& gpu, const LstmShape& s, const RandomOperands& values)
      : gpu_(gpu),
        s_(s),
        x_(values.input.make(gpu, s.batch * s.steps * s.inputs).reshape({s.batch, s.steps, s.inputs})) {
    for (std::int64_t i = 0; i < s.layers; ++i) {
      const AnyView all = values.weights.make(gpu, s.directions * s.parameters_of(i));
      ops::binary(gpu, ops::Binary::divide, all, std::sqrt(s.units), all);
      std::int64_t next = 0;
      const auto take = [&](const Shape& shape) {
        const std::int64_t first = std::exchange(next, next + static_cast<std::int64_t>(shape.size()));
        return all.slice(0, first, next).reshape(shape);
      };
      const auto state = [&] {
        return values.bias.make(gpu, s.directions * s.batch * s.units)
            .reshape({s.directions, s.batch, s.units});
      };
      Layer& layer = layers_.emplace_back();
      layer.state = {.hidden = state(), .cell = state()};
      layer.out = AnyView::uninitialized(gpu, values.type, {s.batch, s.steps, s.directions * s.units});
      const std::int64_t gates = 4 * s.units;
      for (std::int64_t direction = 0; direction < s.directions; ++direction)
        layer.weights.push_back(
            {take({gates, s.inputs_of(i)}), take({gates, s.units}), take({gates}), take({gates})});
    }
  }

  [[nodiscard]] const AnyView& out() const { return layers_.back().out; }

  void run() const {
    const AnyView* x = &x_;
    for (const Layer& layer : layers_) {
      if (s_.directions == 1) ops::lstm(gpu_, *x, layer.weights[0], layer.out, layer.state);
      if (s_.directions == 2) ops::lstm(gpu_, *x, layer.weights[0], layer.weights[1], layer.out, layer.state);
      x = &layer.out;
    }
  }

  /// Of the last sequence, in one more run from the present state.
  [[nodiscard]] double error() const {
    std::vector<double> expected = widened(gpu_, x_.select(0, s_.batch - 1));
    for (const Layer& layer : layers_) {
      std::vector<double> next(static_cast<std::size_t>(s_.steps * s_.directions * s_.units));
      for (std::size_t direction = 0; direction < layer.weights.size(); ++direction)
        run_in_fp64(layer, direction, expected, next);
      expected = std::move(next);
    }
    run();
    return relative_error(widened(gpu_, out().select(0, s_.batch - 1)), expected);
  }

 private:
  struct Layer {
    std::vector<ops::LstmWeights> weights{};
    ops::LstmOptions state{};
    AnyView out{};
  };

  void run_in_fp64(const Layer& layer, std::size_t direction, const std::vector<double>& x,
                   std::vector<double>& out) const {
    const ops::LstmWeights& w = layer.weights[direction];
    const auto state_of = [&](const AnyView& all) {
      return widened(gpu_, all.select(0, direction).select(0, s_.batch - 1));
    };
    std::vector<double> hidden = state_of(layer.state.hidden), cell = state_of(layer.state.cell);
    const std::vector<double> input = widened(gpu_, w.input), recurrent = widened(gpu_, w.recurrent);
    const std::vector<double> input_bias = widened(gpu_, w.input_bias),
                              recurrent_bias = widened(gpu_, w.recurrent_bias);
    const std::size_t units = hidden.size(), steps = static_cast<std::size_t>(s_.steps),
                      inputs = x.size() / steps;
    const auto dot = [](const double* a, const double* b, std::size_t count) {
      double sum = 0;
      for (std::size_t i = 0; i < count; ++i) sum += a[i] * b[i];
      return sum;
    };
    const auto sigmoid = [](double value) { return 1 / (1 + std::exp(-value)); };
    std::vector<double> gates(4 * units);
    for (std::size_t i = 0; i < steps; ++i) {
      const std::size_t step = direction == 0 ? i : steps - 1 - i;
      for (std::size_t row = 0; row < gates.size(); ++row) {
        gates[row] = dot(&input[row * inputs], &x[step * inputs], inputs) + input_bias[row] +
                     dot(&recurrent[row * units], hidden.data(), units) + recurrent_bias[row];
      }
      for (std::size_t unit = 0; unit < units; ++unit) {
        cell[unit] = sigmoid(gates[units + unit]) * cell[unit] +
                     sigmoid(gates[unit]) * std::tanh(gates[2 * units + unit]);
        hidden[unit] = sigmoid(gates[3 * units + unit]) * std::tanh(cell[unit]);
        out[(step * layer.weights.size() + direction) * units + unit] = hidden[unit];
      }
    }
  }

  const Gpu& gpu_;
  LstmShape s_;
  AnyView x_;
  std::vector<Layer> layers_;
};

OpCase lstm_case(const Gpu& gpu, const OpMode& /*mode*/, const RandomOperands& values,
                 const cli::ShapeRow& row) {
  const LstmShape s{row.at("batch"),  row.at("steps"),  row.at("inputs"),
                    row.at("hidden"), row.at("layers"), row.at("directions")};
  if (s.directions > 2) throw Error(ErrorKind::invalid_file, "an LSTM has 1 or 2 directions");
  std::int64_t elements = s.batch * s.steps * s.inputs;
  for (std::int64_t layer = 0; layer < s.layers; ++layer) elements += s.directions * s.parameters_of(layer);
  const auto instantiate = [s, &gpu, &values] {
    const auto stack = std::make_shared<const LstmStack>(gpu, s, values);
    return OpInstance{.run = [stack] { stack->run(); },
                      .out = stack->out().reshape({stack->out().size()}),
                      .error = [stack] { return stack->error(); }};
  };
  return {elements * static_cast<std::int64_t>(size_of(values.type)), instantiate};
}

}  // namespace

cli::Command lstm_command() {
  return op_suite_command(
      {.name = "lstm",
       .help = "Time LSTM layers, for tools/bench/peers.py to compare with cuDNN",
       .columns = {{"batch", 1}, {"steps"}, {"inputs"}, {"hidden"}, {"layers", 1}, {"directions", 1}},
       .modes = {{"fp32", DType::f32, 2e-6}, {"fp16", DType::f16, 0x1p-10}},
       .make_case = lstm_case});
}

}  // namespace barecuda::bench
