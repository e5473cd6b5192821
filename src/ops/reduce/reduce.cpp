#include <barecuda/embedded/reduce.hpp>
#include <barecuda/ops/reduce.hpp>

#include "kernels-embedded/reduce/arguments.hpp"
#include "ops/frame/fold.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

std::string_view variant_for(Statistic statistic) {
  if (statistic == Statistic::sum || statistic == Statistic::mean) return "_sum";
  return statistic == Statistic::min ? "_min" : "_max";
}

void run_reduction(Call& call, Statistic statistic, const AnyView& x_view, const AnyView& out_view,
                   const ReduceOptions& options) {
  const Operand& x = call.input("x", x_view, floats);
  const Operand& lengths = call.optional_input("lengths", options.lengths, int32s);
  const Operand& out = call.output("out", out_view, statistic == Statistic::argmax ? int32s : floats);
  call.require_rank(x, 1);
  const auto axis = static_cast<std::size_t>(options.axis.value_or(x.rank() - 1).value());
  if (axis >= x.rank()) call.refuse("x has shape ", x.shape(), ", which has no axis ", axis);
  const Shape before = axes_of(x.shape(), 0, axis);
  const Shape after = axes_of(x.shape(), axis + 1, x.rank());
  const Shape shape = joined(before, after);
  call.require_shape(out, out.rank() == x.rank() ? joined(joined(before, {1}), after) : shape, x);
  call.require_leading_axes(lengths, shape, x);
  if (!call.begin()) return;

  Axes axes(x);
  const Axes::Axis reduced = axes.remove(axis);
  axes.insert(shape.rank(), reduced);
  const Size size = Size::of(call, axes);
  ReduceArguments a{.fold = plan_fold(size, axes.rows(), call.device().sm_count),
                    .statistic = statistic,
                    .out = Axes(out).elements()};
  a.fold.lengths = one_for_each(lengths, shape);
  const Entry entry{detail::AreasOf<detail::ReduceKernels>::reduce, "reduce", variant_for(statistic)};
  if (const int chunks = a.fold.chunks.value; chunks > 1) {
    a.fold.partials = call.scratch(DType::f32, {size.rows, chunks, reduce_state_floats}).data();
    call.launch(entry, launch_of(a.fold), a);
    Fold second = plan_fold({size.rows, chunks}, {}, 0);
    second.columns = a.fold.columns;  // A mean divides by it.
    second.lengths = a.fold.lengths;
    second.partials = a.fold.partials;
    a.fold = second;
    a.partial_count = static_cast<std::uint32_t>(chunks);
  }
  call.launch(entry, launch_of(a.fold), a);
}

}  // namespace

void reduce(const Stream& stream, Reduction reduction, const AnyView& x, const AnyView& out,
            const ReduceOptions& options) {
  Call call(stream, "reduce");
  call.require_enumerator("reduction", reduction, Reduction::max);
  run_reduction(call, static_cast<Statistic>(reduction), x, out, options);
}

void argmax(const Stream& stream, const AnyView& x, const AnyView& out, const ReduceOptions& options) {
  Call call(stream, "argmax");
  run_reduction(call, Statistic::argmax, x, out, options);
}

}  // namespace barecuda::ops
