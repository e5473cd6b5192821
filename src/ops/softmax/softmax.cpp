#include <barecuda/embedded/softmax.hpp>
#include <barecuda/ops/softmax.hpp>

#include <cmath>

#include "kernels-embedded/softmax/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {
namespace {

using namespace frame;

void run_softmax(const Stream& stream, const AnyView& x_view, const AnyView& out_view,
                 const SoftmaxOptions& options, bool logarithm) {
  Call call(stream, logarithm ? "log_softmax" : "softmax");
  const Operand& x = call.input("x", x_view, floats);
  const Operand& out = call.output("out", out_view, floats, {x});
  call.require_rank(x, 1);
  call.require_same_shape(out, x);
  if (!std::isfinite(options.scale) || options.scale <= 0)
    call.refuse("scale is ", options.scale, "; give a positive, finite number");
  if (!call.begin()) return;

  const Size size = Size::of(call, Axes(x));
  SoftmaxArguments a{.logarithm = logarithm, .scale = options.scale, .x = rows_of(x), .out = rows_of(out)};
  launch_reduction(call, detail::AreasOf<detail::SoftmaxKernels>::softmax, "softmax",
                   tile_reduction(size, {&a.x, &a.out}, softmax_threads, call.device().sm_count), 2, a);
}

}  // namespace

void softmax(const Stream& stream, const AnyView& x, const AnyView& out, const SoftmaxOptions& options) {
  run_softmax(stream, x, out, options, false);
}

void log_softmax(const Stream& stream, const AnyView& x, const AnyView& out, const SoftmaxOptions& options) {
  run_softmax(stream, x, out, options, true);
}

}  // namespace barecuda::ops
