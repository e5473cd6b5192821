#include <barecuda/embedded/pad.hpp>
#include <barecuda/ops/pad.hpp>

#include <algorithm>
#include <array>

#include "kernels-embedded/pad/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

std::uint32_t pattern_of(const Call& call, double value, DType type) {
  const auto single = static_cast<float>(value);
  if (type == DType::f16) return Half(single).bits() * 0x10001U;
  if (type == DType::bf16) return BFloat16(single).bits() * 0x10001U;
  return bits_of(call, "value", value, type);
}

/// An axis that the list does not reach gets no padding.
std::int64_t amount_on(const Shape& amounts, std::size_t axis, std::size_t rank) {
  return axis + amounts.rank() < rank ? 0 : amounts[axis + amounts.rank() - rank];
}

}  // namespace

void pad(const Stream& stream, const AnyView& x, const AnyView& out, const PadOptions& options) {
  Call call(stream, "pad");
  const Operand& in = call.input("x", x, floats_and_int32s);
  const Operand& padded = call.output("out", out, floats_and_int32s);
  call.require_enumerator("mode", options.mode, Padding::edge);
  call.require_rank(in, std::max({options.before.rank(), options.after.rank(), std::size_t{1}}));
  call.require_same_type(padded, in);
  const Axes source(in);
  const std::size_t rank = in.rank();
  std::array<std::int64_t, max_rank> extents{};
  std::array<PadAxis, max_rank> axes{};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t before = amount_on(options.before, axis, rank);
    const std::int64_t after = amount_on(options.after, axis, rank);
    const std::int64_t inputs = in.extent(axis);
    const std::int64_t longest = std::max(before, after);
    if (longest > 0 && options.mode != Padding::constant &&
        inputs <= (options.mode == Padding::edge ? 0 : longest)) {
      call.refuse("x has shape ", in.shape(), ", whose axis ", axis, " is too short to give ", longest,
                  " elements of padding; pad less, or with a constant");
    }
    call.require_at_most(std::max(longest, inputs), "elements along one axis");
    extents.at(axis) = before + inputs + after;
    axes.at(axis) = {divisor_of(std::min(extents.at(axis), max_count)), static_cast<int>(inputs),
                     static_cast<int>(before), source[axis].stride};
  }
  call.require_shape(padded, Shape(std::span(extents).first(rank)), in);
  PadArguments a{.border = static_cast<Border>(options.mode),
                 .word_bytes = static_cast<int>(x.element_bytes()),
                 .pattern = pattern_of(call, options.value, in.type()),
                 .x = static_cast<const char*>(x.data()),
                 .columns = axes.at(rank - 1),
                 .row_axis_count = static_cast<int>(rank - 1)};
  if (!call.begin()) return;

  Size size = Size::of(call, Axes(padded));
  std::reverse_copy(axes.begin(), axes.begin() + a.row_axis_count, std::begin(a.row_axes));
  a.out = rows_of(padded);
  if (size.columns == in.last_extent()) {
    Rows rows = source.rows();
    a.word_bytes = regroup_as_words({&a.out, &rows}, size.columns, 0);
    a.columns = {.inputs = static_cast<int>(size.columns), .stride = rows.step};
  }
  const Tiled tiled = tile_rows(size, words_per_thread);
  a.tiling = tiled.tiling;
  call.launch({detail::AreasOf<detail::PadKernels>::pad, "pad"}, tiled.launch, a);
}

}  // namespace barecuda::ops
