// The suites whose shapes are rows and columns.
#include "bench/row_suites.hpp"

#include <barecuda/ops/elementwise.hpp>
#include <barecuda/ops/norm.hpp>
#include <barecuda/ops/softmax.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/op_suite.hpp"

namespace barecuda::bench {
namespace {

constexpr float norm_epsilon = 1e-5F;

/// Over rows from the middles of up to eight equal runs. `answer` turns a row of the input into its output.
double rows_error(const Gpu& gpu, const RandomValues& input, const AnyView& out,
                  const std::function<void(std::vector<double>&)>& answer) {
  const std::int64_t rows = out.shape()[0];
  const std::int64_t columns = out.shape()[1];
  const std::int64_t samples = std::min<std::int64_t>(rows, 8);
  const auto wide = DeviceTensor<double>::uninitialized(gpu, {samples, columns});
  std::vector<double> expected;
  for (std::int64_t i = 0; i < samples; ++i) {
    const std::int64_t row = (2 * i + 1) * rows / (2 * samples);
    ops::cast(gpu, out.select(0, row), wide.select(0, i));
    std::vector<double> values(static_cast<std::size_t>(columns));
    std::ranges::generate(values, [&, index = row * columns]() mutable { return input[index++]; });
    answer(values);
    expected.insert(expected.end(), values.begin(), values.end());
  }
  return relative_error(wide.download(gpu), expected);
}

void softmax_answer(std::vector<double>& row) {
  for (double& value : row) value = std::exp(value);
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& value : row) value /= total;
}

void norm_answer(std::vector<double>& row, const RandomOperands& values, bool centres) {
  const auto count = static_cast<double>(row.size());
  const double mean = centres ? std::accumulate(row.begin(), row.end(), 0.0) / count : 0;
  for (double& value : row) value -= mean;
  const double deviation =
      std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / count + norm_epsilon);
  for (std::int64_t column = 0; double& value : row) {
    value = value / deviation * values.weights[column] + (centres ? values.bias[column] : 0);
    ++column;
  }
}

/// `bind` takes the input and the output, and gives what is timed.
OpCase row_case(const Gpu& gpu, const RandomOperands& values, const cli::ShapeRow& row,
                const std::function<std::function<void()>(const AnyView&, const AnyView&)>& bind,
                const std::function<void(std::vector<double>&)>& answer) {
  const Shape shape{row.at("rows"), row.at("columns")};
  const auto size = static_cast<std::int64_t>(shape.size());
  const auto instantiate = [=, &gpu, &values] {
    const AnyView out = AnyView::uninitialized(gpu, values.type, shape);
    return OpInstance{.run = bind(values.input.make(gpu, size).reshape(shape), out),
                      .out = out.reshape({size}),
                      .error = [=, &gpu, &values] { return rows_error(gpu, values.input, out, answer); }};
  };
  return {size * static_cast<std::int64_t>(size_of(values.type)), instantiate};
}

OpCase norm_case(const Gpu& gpu, const OpMode& mode, const RandomOperands& values, const cli::ShapeRow& row) {
  const bool centres = mode.name == "layer";
  const auto bind = [centres, &gpu, &values](const AnyView& x, const AnyView& out) -> std::function<void()> {
    const AnyView weight = values.weights.make(gpu, x.shape()[1]);
    if (!centres) return [=, &gpu] { ops::rms_norm(gpu, x, weight, out, {.epsilon = norm_epsilon}); };
    return [=, &gpu, bias = values.bias.make(gpu, x.shape()[1])] {
      ops::layer_norm(gpu, x, weight, bias, out, {.epsilon = norm_epsilon});
    };
  };
  return row_case(gpu, values, row, bind,
                  [centres, &values](std::vector<double>& x) { norm_answer(x, values, centres); });
}

OpCase softmax_case(const Gpu& gpu, const OpMode& /*mode*/, const RandomOperands& values,
                    const cli::ShapeRow& row) {
  const auto bind = [&gpu](const AnyView& x, const AnyView& out) -> std::function<void()> {
    return [=, &gpu] { ops::softmax(gpu, x, out); };
  };
  OpCase result = row_case(gpu, values, row, bind, softmax_answer);
  // The probabilities of a long row are subnormal in FP16, where rounding moves each by up to 2^-25.
  result.unavoidable_error = 0x1p-25 * static_cast<double>(row.at("columns"));
  return result;
}

}  // namespace

cli::Command norm_command() {
  return op_suite_command(
      {.name = "norm",
       .help = "Time layer and RMS norms, for tools/bench/peers.py to compare with PyTorch",
       .columns = {{"rows"}, {"columns"}},
       .modes = {{"layer", DType::f16, 0x1p-11}, {"rms", DType::f16, 0x1p-11}},
       .make_case = norm_case});
}

cli::Command softmax_command() {
  return op_suite_command({.name = "softmax",
                           .help = "Time softmax, for tools/bench/peers.py to compare with PyTorch",
                           .columns = {{"rows"}, {"columns"}},
                           .modes = {{"fp16", DType::f16, 0x1p-11}},
                           .make_case = softmax_case});
}

}  // namespace barecuda::bench
