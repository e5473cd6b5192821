#include <barecuda/embedded/top_k.hpp>
#include <barecuda/ops/top_k.hpp>

#include <algorithm>

#include "kernels-embedded/top_k/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

void top_k(const Stream& stream, const AnyView& x, const AnyView& values, const AnyView& indices) {
  Call call(stream, "top_k");
  const Operand& in = call.input("x", x, floats);
  const Operand& best = call.output("values", values, floats);
  const Operand& where = call.output("indices", indices, int32s);
  call.require_rank(in, 1);
  call.require_rank(best, in.rank(), in.rank());
  const std::int64_t k = best.last_extent();
  call.require_shape(best, joined(axes_of(in.shape(), 0, in.rank() - 1), {k}), in);
  call.require_same_shape(where, best);
  if (k > in.last_extent())
    call.refuse("values has shape ", best.shape(), " but x has shape ", in.shape(),
                "; ask for fewer elements");
  call.require_at_most(k, "elements chosen from a row", top_k_limit);
  if (!call.begin()) return;

  const auto [rows, columns] = Size::of(call, Axes(in));
  TopKArguments a{.k = static_cast<std::uint32_t>(k),
                  .x = rows_of(in),
                  .values = rows_of(best),
                  .indices = rows_of(where)};
  for (std::int64_t entrants = columns; entrants != 0; a.entrants = a.winners) {
    const std::int64_t shares = ceil_div(entrants, top_k_per_thread);
    const std::int64_t threads = std::min<std::int64_t>(round_up(shares, warp_threads), top_k_threads);
    const Tiled tiled = tiled_as({rows, entrants}, shares, threads, 1);
    const int chunks = tiled.tiling.chunks.value;
    entrants = chunks == 1 ? 0 : chunks * k;
    a.tiling = tiled.tiling;
    a.winners = chunks == 1 ? nullptr
                            : static_cast<std::uint64_t*>(call.scratch(DType::u64, {rows, entrants}).data());
    call.launch({detail::AreasOf<detail::TopKKernels>::top_k, "top_k"}, tiled.launch, a);
  }
}

}  // namespace barecuda::ops
