#include <barecuda/embedded/rope.hpp>
#include <barecuda/ops/rope.hpp>

#include "kernels-embedded/rope/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

void rope(const Stream& stream, const AnyView& x, const AnyView& frequencies, const AnyView& positions,
          const AnyView& out, const RopeOptions& options) {
  Call call(stream, "rope");
  const Operand& in = call.input("x", x, floats);
  const Operand& rates = call.input("frequencies", frequencies, floats);
  const Operand& times = call.input("positions", positions, int32s);
  const Operand& turned = call.output("out", out, floats, {in});
  call.require_rank(in, 1);
  const std::size_t last = in.rank() - 1;
  const std::int64_t depth = options.depth.value_or(in.last_extent());
  if (depth % 2 != 0 || depth > in.last_extent()) {
    call.refuse("a depth of ", depth, " cannot turn, since x has shape ", in.shape(),
                "; give an even depth within the last axis");
  }
  const Shape vectors = axes_of(in.shape(), 0, last);
  call.require_shape(rates, {depth / 2}, in);
  call.require_leading_axes(times, vectors, in);
  call.require_same_shape(turned, in);
  call.require_same_type(turned, in);
  if (!call.begin()) return;

  const Size size{Size::of(call, Axes(in)).rows, depth / 2};
  if (depth < in.last_extent() && !same_elements(x, out))
    out.slice(last, depth, in.last_extent()).copy_from(stream, x.slice(last, depth, in.last_extent()));
  if (depth == 0) return;

  RopeArguments a{.scale = options.scale,
                  .positions = one_for_each(times, vectors),
                  .frequencies = rows_of(rates),
                  .x = rows_of(in),
                  .out = rows_of(turned)};
  const auto pair_up = [&](Rows& rows) {
    const std::int64_t partner = options.interleaved ? rows.step : rows.step * size.columns;
    if (options.interleaved) rows.step *= 2;
    return partner;
  };
  a.x_partner = pair_up(a.x);
  a.out_partner = pair_up(a.out);
  const Tiled tiled = tile_map(size, {&a.x, &a.frequencies, &a.out});
  a.tiling = tiled.tiling;
  call.launch({detail::AreasOf<detail::RopeKernels>::rope, "rope", tiled.variant}, tiled.launch, a);
}

}  // namespace barecuda::ops
