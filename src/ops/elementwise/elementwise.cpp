#include <barecuda/embedded/elementwise.hpp>
#include <barecuda/ops/elementwise.hpp>

#include <algorithm>
#include <cmath>

#include "kernels-embedded/elementwise/arguments.hpp"
#include "ops/frame/activation.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

template <class Enum>
Formula formula_of(Formula first, Enum offset) {
  return static_cast<Formula>(static_cast<int>(first) + static_cast<int>(offset));
}

/// `b` may be `a` again. With `converts`, the kernel is the one for every type of `cast`.
void launch_elementwise(const Call& call, ElementwiseArguments arguments, const Operand& a, const Operand& b,
                        const Operand& out, bool converts = false) {
  Axes first(a);
  Axes second(b);
  Axes result(out);
  lengthen_rows({&result, &first.broadcast_from_last(out.shape()), &second.broadcast_from_last(out.shape())});
  const Size size = Size::of(call, result);
  arguments.a = first.rows();
  arguments.b = second.rows();
  arguments.out = result.rows();
  const Tiled tiled =
      converts ? tile_rows(size, 1) : tile_map(size, {&arguments.a, &arguments.b, &arguments.out});
  arguments.tiling = tiled.tiling;
  call.launch({detail::AreasOf<detail::ElementwiseKernels>::elementwise, "elementwise",
               converts ? "_convert" : tiled.variant},
              tiled.launch, arguments);
}

void run_unary(Call& call, const ElementwiseArguments& arguments, const AnyView& x_view,
               const AnyView& out_view) {
  const Operand& x = call.input("x", x_view, floats);
  const Operand& out = call.output("out", out_view, floats, {x});
  call.require_same_shape(out, x);
  if (call.begin()) launch_elementwise(call, arguments, x, x, out);
}

Shape broadcast_shape(const Call& call, const Operand& a, const Operand& b) {
  const std::size_t rank = std::max(a.rank(), b.rank());
  std::array<std::int64_t, max_rank> extents{};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto extent_in = [&](const Operand& operand) {
      return axis + operand.rank() < rank ? 1 : operand.extent(axis + operand.rank() - rank);
    };
    if (extent_in(a) != extent_in(b) && extent_in(a) != 1 && extent_in(b) != 1) {
      call.refuse("a has shape ", a.shape(), " and b has shape ", b.shape(),
                  ", which do not broadcast; counted from the last, their axes must be equal or 1");
    }
    extents.at(axis) = extent_in(a) == 1 ? extent_in(b) : extent_in(a);
  }
  return Shape(std::span(extents).first(rank));
}

/// `number` stands for whichever view is null.
void run_binary(const Stream& stream, Binary function, const AnyView* a_view, const AnyView* b_view,
                double number, const AnyView& out_view) {
  Call call(stream, "binary");
  const AnyView none;
  const auto declare = [&](const char* name, const AnyView* view) -> const Operand& {
    return view != nullptr ? call.input(name, *view, floats_and_int32s)
                           : call.optional_input(name, none, floats);
  };
  const Operand& a = declare("a", a_view);
  const Operand& b = declare("b", b_view);
  const Operand& out = call.output("out", out_view, floats_and_int32s, {a, b});
  call.require_enumerator("function", function, Binary::greater_equal);
  for (const Operand* input : {&a, &b}) {
    if (input->type() == DType::i32 || out.type() == DType::i32) call.require_same_type(*input, out);
  }
  if (!a.given() || !b.given()) {
    call.require_same_shape(out, a.given() ? a : b);
  } else if (const Shape shape = broadcast_shape(call, a, b); out.shape() != shape) {
    call.refuse("out has shape ", out.shape(), " but must have shape ", shape, ", since a has shape ",
                a.shape(), " and b has shape ", b.shape());
  }
  const ElementwiseArguments arguments{.formula = formula_of(Formula::add, function),
                                       .number = bits_of(call, "the number", number, out.type())};
  if (call.begin()) launch_elementwise(call, arguments, a, b, out);
}

}  // namespace

void unary(const Stream& stream, Unary function, const AnyView& x, const AnyView& out) {
  Call call(stream, "unary");
  call.require_enumerator("function", function, Unary::square);
  run_unary(call, {.formula = formula_of(Formula::exp, function)}, x, out);
}

void unary(const Stream& stream, Activation function, const AnyView& x, const AnyView& out,
           const ActivationOptions& options) {
  Call call(stream, "unary");
  run_unary(call, {.activation = function_of(call, function), .negative_slope = options.negative_slope}, x,
            out);
}

void clamp(const Stream& stream, const AnyView& x, const AnyView& out, const ClampOptions& options) {
  Call call(stream, "clamp");
  if (!std::islessequal(options.min, options.max))
    call.refuse("min is ", options.min, " and max is ", options.max, "; give min <= max");
  run_unary(call, {.formula = Formula::clamp, .low = options.min, .high = options.max}, x, out);
}

void binary(const Stream& stream, Binary function, const AnyView& a, const AnyView& b, const AnyView& out) {
  run_binary(stream, function, &a, &b, 0, out);
}

void binary(const Stream& stream, Binary function, const AnyView& a, double b, const AnyView& out) {
  run_binary(stream, function, &a, nullptr, b, out);
}

void binary(const Stream& stream, Binary function, double a, const AnyView& b, const AnyView& out) {
  run_binary(stream, function, nullptr, &b, a, out);
}

void cast(const Stream& stream, const AnyView& x_view, const AnyView& out_view) {
  constexpr Types castable{DType::f32, DType::f16, DType::bf16, DType::f64, DType::i8,
                           DType::i16, DType::i32, DType::i64,  DType::u8,  DType::boolean};
  Call call(stream, "cast");
  const Operand& x = call.input("x", x_view, castable);
  const Operand& out = call.output("out", out_view, castable, {x});
  call.require_same_shape(out, x);
  if (!call.begin()) return;
  if (x.type() == out.type() && !floats.contains(x.type())) {
    if (!same_elements(x_view, out_view))
      out_view.copy_from(stream, x_view);  // It keeps every bit of an i64.
    return;
  }
  launch_elementwise(call, {}, x, x, out, !floats.contains(x.type()) || !floats.contains(out.type()));
}

}  // namespace barecuda::ops
