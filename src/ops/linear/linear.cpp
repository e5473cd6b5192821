#include <barecuda/detail/areas.hpp>
#include <barecuda/embedded/linear.hpp>
#include <barecuda/ops/elementwise.hpp>
#include <barecuda/ops/linear.hpp>

#include <algorithm>
#include <array>

#include "core/core.hpp"
#include "kernels-embedded/linear/arguments.hpp"
#include "math/builtin/gated.hpp"
#include "ops/frame/activation.hpp"
#include "ops/frame/tiling.hpp"
#include "ops/linear/few_rows.hpp"
#include "ops/linear/input_norm.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// Whether the math engines take `bf16`, which they do from the `sm80` tier on.
struct Bf16Products : detail::Slot {
  explicit Bf16Products(const Stream& stream)
      : supported(detail::resolve(stream.gpu(), detail::AreasOf<detail::LinearKernels>::linear).tier !=
                  Tier::sm75) {}
  const bool supported;
};

/// The view as a matrix that an engine takes: its rows one stride apart, and contiguous along the rows or, if
/// `transposable`, along the columns. No value if it has no such form.
std::optional<AnyView> as_matrix(const AnyView& view, bool transposable = false) {
  Axes axes(view);
  if (!axes.merge(0, axes.rank() - 1)) return {};
  const auto bytes = static_cast<std::int64_t>(view.element_bytes());
  const auto contiguous = [&](std::size_t axis) {
    return axes[axis].extent <= 1 || axes[axis].stride == bytes;
  };
  if (!view.empty() && !contiguous(1) && !(transposable && contiguous(0))) return {};
  return detail::Internals::relayout(view, {axes[0].extent, axes[1].extent},
                                     std::array{axes[0].stride / bytes, axes[1].stride / bytes}, 0);
}

AnyView factor_of(Call& call, const Operand& operand, bool widens) {
  if (widens) {
    const AnyView& wide = call.scratch(DType::f32, operand.shape());
    cast(call.stream(), operand.view(), wide);
    return *as_matrix(wide);
  }
  if (auto matrix = as_matrix(operand.view(), true)) return *std::move(matrix);
  call.stage(operand);
  return *as_matrix(operand.view());
}

void multiply(const Stream& stream, const AnyView& x, const AnyView& weights, const AnyView& out,
              const Addends& addends, Activation activation, const LinearOptions& options) {
  const AnyView b = weights.permute({1, 0});
  Matmul spec = Matmul::of(x, b, out);
  spec.beta = addends.residual.empty() ? 0 : 1;
  spec.bias = !addends.bias.empty();
  spec.activation = activation;
  spec.negative_slope = options.negative_slope;
  spec.math = options.math;
  spec.engine = options.engine;
  if (options.planner) return options.planner->plan(spec).run(stream, x, b, out, addends);
  matmul(stream, spec, x, b, out, addends);
}

/// The second half of each row of a gated layer's sums or bias.
Rows second_half(Rows rows, std::int64_t columns) {
  if (rows.data != nullptr) rows.data += columns * rows.step;
  return rows;
}

}  // namespace

void linear(const Stream& stream, const AnyView& x, const AnyView& weights, const AnyView& out,
            const LinearOptions& options) {
  Call call(stream, "linear");
  const Operand& in = call.input("x", x, floats);
  const Operand& matrix = call.input("weights", weights, floats);
  const Operand& bias = call.optional_input("bias", options.bias, floats);
  const Operand& residual = call.optional_input("residual", options.residual, floats);
  const NormOperands norm = NormOperands::declare(call, options.norm);
  const Operand& result = call.output("out", out, floats, {residual});
  call.require_rank(in, 1);
  call.require_rank(matrix, 2, 2);
  const std::int64_t n = matrix.extent(0);
  call.require_shape(matrix, {n, in.last_extent()}, in);
  call.require_same_type(matrix, in);
  norm.check(call, in);
  if (options.gated && n % 2 != 0)
    call.refuse("weights has shape ", matrix.shape(), ", but a gated layer needs an even number of rows");
  const Shape leading = axes_of(in.shape(), 0, in.rank() - 1);
  const bool leads_alike =
      result.rank() == in.rank() && axes_of(result.shape(), 0, leading.rank()) == leading;
  call.require_shape(result, joined(leading, {options.gated ? n / 2 : n}), leads_alike ? matrix : in);
  call.require_shape(bias, {n}, matrix);
  call.require_same_shape(residual, result);
  const Function activation = function_of(call, options.activation);
  if (options.math != Math::fp32 && in.type() != DType::f32)
    call.refuse("math is ", options.math, " but x holds ", in.type(), "; that option is for f32");
  if (!call.begin()) return;
  const Size size = Size::of(call, Axes(result));

  const bool widens =
      in.type() == DType::bf16 && !detail::state_of(stream).slot<Bf16Products>(stream).supported;
  const bool streams = !widens && !options.planner &&
                       options.engine.value_or(stream.gpu().profile().engine) == Engine::builtin;
  const Layer layer{in, matrix, bias, residual, result, activation, options.negative_slope, options.gated};
  if (streams && launch_few_rows(call, layer, norm)) return;
  norm.apply(call, in);
  if (streams && norm.given() && launch_few_rows(call, layer, {})) return;

  const AnyView a = factor_of(call, in, widens);
  const AnyView b = factor_of(call, matrix, widens);

  // An engine adds the residual before the activation, and wants its addends in the type and layout of its
  // output.
  const std::optional<AnyView> target = as_matrix(out);
  const std::optional<AnyView> added = as_matrix(options.residual);
  const bool takes_output = target && (result.type() == a.dtype() || result.type() == DType::f32);
  const bool takes_bias = !bias.given() || (bias.type() == result.type() && options.bias.contiguous());
  const bool takes_residual =
      !residual.given() || (activation == Function::none && residual.type() == result.type() && target &&
                            added && std::ranges::equal(added->strides(), target->strides()));
  if (!options.gated && takes_output && takes_bias && takes_residual)
    return multiply(stream, a, b, *target, {options.bias, *added}, options.activation, options);

  if (options.gated && streams && target && takes_bias && !residual.given() &&
      builtin::run_gated(stream, {a, b, options.bias, *target, options.activation, options.negative_slope})) {
    return;
  }

  // The sums of a gated layer are most of its traffic, so they are no wider than its output.
  const bool narrow = options.gated && result.type() == a.dtype();
  const AnyView& sums = call.scratch(narrow ? a.dtype() : DType::f32, {size.rows, n});
  multiply(stream, a, b, sums, {}, Activation::none, options);
  LinearArguments arguments{.activation = activation,
                            .negative_slope = options.negative_slope,
                            .sums = Axes(sums).rows(),
                            .bias = rows_of(bias),
                            .residual = rows_of(residual),
                            .out = rows_of(result)};
  if (options.gated) {
    arguments.factors = second_half(arguments.sums, size.columns);
    arguments.factor_bias = second_half(arguments.bias, size.columns);
  }
  const Tiled tiled = tile_map(size, {&arguments.sums, &arguments.bias, &arguments.residual, &arguments.out});
  arguments.tiling = tiled.tiling;
  call.launch({detail::AreasOf<detail::LinearKernels>::linear, "finish_linear", tiled.variant}, tiled.launch,
              arguments);
}

}  // namespace barecuda::ops
