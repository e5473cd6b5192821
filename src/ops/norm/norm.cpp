#include <barecuda/embedded/norm.hpp>
#include <barecuda/ops/norm.hpp>

#include "kernels-embedded/norm/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// `Options` has the fields of `LayerNormOptions`.
template <class Options>
void normalise(const Stream& stream, const AnyView& x_view, const AnyView& weight_view,
               const AnyView& bias_view, const AnyView& out_view, const Options& options) {
  constexpr bool centres = std::is_same_v<Options, LayerNormOptions>;
  Call call(stream, centres ? "layer_norm" : "rms_norm");
  const Operand& x = call.input("x", x_view, floats);
  const Operand& weight = call.optional_input("weight", weight_view, floats);
  const Operand& bias = call.optional_input("bias", bias_view, floats);
  const Operand& residual = call.optional_input("residual", options.residual, floats);
  const Operand& sum = call.optional_output("sum", options.sum, floats, {x, residual});
  const Operand& out = call.output("out", out_view, floats, {x, residual});
  call.require_rank(x, 1);
  for (const Operand* each : {&weight, &bias}) call.require_shape(*each, {x.last_extent()}, x);
  for (const Operand* each : {&residual, &sum, &out}) call.require_same_shape(*each, x);
  if (sum.given() && !residual.given())
    call.refuse("sum is given but residual is not; give both, or neither");
  call.require_between("epsilon", options.epsilon, 0);
  if (!call.begin()) return;

  const Size size = Size::of(call, Axes(x));
  NormArguments a{.centres = centres,
                  .epsilon = options.epsilon,
                  .inverse_columns = 1 / static_cast<float>(size.columns),
                  .x = rows_of(x),
                  .residual = rows_of(residual),
                  .sum = rows_of(sum),
                  .weight = rows_of(weight),
                  .bias = rows_of(bias),
                  .out = rows_of(out)};
  const Tiled tiled = tile_reduction(size, {&a.x, &a.residual, &a.sum, &a.weight, &a.bias, &a.out},
                                     norm_threads, call.device().sm_count);
  launch_reduction(call, detail::AreasOf<detail::NormKernels>::norm, "norm", tiled, 4, a);
}

}  // namespace

void layer_norm(const Stream& stream, const AnyView& x, const AnyView& weight, const AnyView& bias,
                const AnyView& out, const LayerNormOptions& options) {
  normalise(stream, x, weight, bias, out, options);
}

void rms_norm(const Stream& stream, const AnyView& x, const AnyView& weight, const AnyView& out,
              const RmsNormOptions& options) {
  normalise(stream, x, weight, options.bias, out, options);
}

}  // namespace barecuda::ops
