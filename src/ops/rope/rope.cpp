#include <barecuda/embedded/rope.hpp>
#include <barecuda/ops/rope.hpp>

#include <algorithm>

#include "kernels-embedded/rope/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// How many elements along the last axis turn.
std::int64_t turned_depth(const Call& call, const Operand& x, const Operand& frequencies,
                          const RopeOptions& options) {
  const std::int64_t depth = options.depth.value_or(x.last_extent());
  if (depth % 2 != 0 || depth > x.last_extent()) {
    call.refuse("a depth of ", depth, " cannot turn, since ", x.name(), " has shape ", x.shape(),
                "; give an even depth within the last axis");
  }
  call.require_shape(frequencies, {depth / 2}, x);
  return depth;
}

/// Makes each column a pair, and returns the bytes from its first element to its second.
std::int64_t pair_up(Rows& rows, std::int64_t pairs, bool interleaved) {
  const std::int64_t partner = interleaved ? rows.step : rows.step * pairs;
  if (interleaved) rows.step *= 2;
  return partner;
}

/// Columns `begin` up to `end` of `x`, on their way to `cache`, or without one back to `x`.
AppendedPart part_of(const Call& call, const Operand& x, const Operand* cache, std::int64_t begin,
                     std::int64_t end) {
  constexpr std::size_t token_axis = 2;
  const Axes from(x);
  Axes to(cache != nullptr ? *cache : x);
  AppendedPart part{.tiling = {.rows = static_cast<std::uint32_t>(Size::of(call, from).rows),
                               .columns = static_cast<std::uint32_t>(end - begin)},
                    .sequence_rows = divisor_of(from.count(1, token_axis + 1)),
                    .cached = cache != nullptr};
  if (part.cached) {
    part.places = to[token_axis].extent;
    part.place_stride = part.places > 1 ? to[token_axis].stride : 0;
    to[token_axis] = {from[token_axis].extent, 0};
  }
  part.x = from.rows();
  part.out = to.rows();
  for (Rows* rows : {&part.x, &part.out}) rows->data += begin * rows->step;
  return part;
}

/// All the parts share a launch, so each deals its rows out to CTAs of `map_threads`.
void tile_part(AppendedPart& part, int per_thread) {
  const Size size{part.tiling.rows, part.tiling.columns};
  if (size.rows == 0 || size.columns == 0) return;
  const std::int64_t shares = ceil_div(size.columns, per_thread);
  const std::int64_t threads = std::min<std::int64_t>(power_of_two_above(shares), map_threads);
  const Tiled tiled = tiled_as(size, shares, threads, map_threads / threads);
  part.tiling = tiled.tiling;
  part.blocks = static_cast<std::uint32_t>(tiled.launch.grid.x);
}

}  // namespace

void rope(const Stream& stream, const AnyView& x, const AnyView& frequencies, const AnyView& positions,
          const AnyView& out, const RopeOptions& options) {
  Call call(stream, "rope");
  const Operand& in = call.input("x", x, floats);
  const Operand& rates = call.input("frequencies", frequencies, floats);
  const Operand& times = call.input("positions", positions, int32s);
  const Operand& turned = call.output("out", out, floats, {in});
  call.require_rank(in, 1);
  const std::size_t last = in.rank() - 1;
  const std::int64_t depth = turned_depth(call, in, rates, options);
  const Shape vectors = axes_of(in.shape(), 0, last);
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
  a.x_partner = pair_up(a.x, size.columns, options.interleaved);
  a.out_partner = pair_up(a.out, size.columns, options.interleaved);
  const Tiled tiled = tile_map(size, {&a.x, &a.frequencies, &a.out});
  a.tiling = tiled.tiling;
  call.launch({detail::AreasOf<detail::RopeKernels>::rope, "rope", tiled.variant}, tiled.launch, a);
}

void rope_append(const Stream& stream, const AnyView& q, const AnyView& k, const AnyView& v,
                 const AnyView& frequencies, const Integers& starts, const AnyView& keys,
                 const AnyView& values, const RopeOptions& options) {
  Call call(stream, "rope_append");
  const Operand& new_keys = call.input("k", k, floats);
  const Operand& new_values = call.input("v", v, floats);
  const Operand& rates = call.input("frequencies", frequencies, floats);
  const Operand& first_positions = call.input("starts", starts);
  const Operand& queries = call.state("q", q, floats);
  const Operand& key_cache = call.state("keys", keys, floats);
  const Operand& value_cache = call.state("values", values, floats);
  for (const Operand* each : {&queries, &new_keys, &new_values, &key_cache, &value_cache}) {
    call.require_rank(*each, 4, 4);
    call.require_same_type(*each, queries);
  }
  const std::int64_t batch = queries.extent(0);
  const std::int64_t width = queries.last_extent();
  call.require_shape(new_keys, {batch, new_keys.extent(1), queries.extent(2), width}, queries);
  call.require_same_shape(new_values, new_keys);
  call.require_shape(key_cache, {batch, new_keys.extent(1), key_cache.extent(2), width}, new_keys);
  call.require_same_shape(value_cache, key_cache);
  call.require_leading_axes(first_positions, {batch}, queries);
  const std::int64_t depth = turned_depth(call, queries, rates, options);
  if (!call.begin()) return;

  RopeAppendArguments a{.scale = options.scale,
                        .tokens = divisor_of(queries.extent(2)),
                        .starts = one_for_each(starts, first_positions, {batch}),
                        .frequencies = rows_of(rates),
                        .parts = {part_of(call, queries, nullptr, 0, depth / 2),
                                  part_of(call, new_keys, &key_cache, 0, depth / 2),
                                  part_of(call, new_values, &value_cache, 0, width),
                                  part_of(call, new_keys, &key_cache, depth, width)}};
  const std::span parts = std::span(a.parts).first(depth < width ? appended_parts : appended_parts - 1);
  for (AppendedPart& part : parts.first(2)) {
    part.turns = true;
    part.x_partner = pair_up(part.x, depth / 2, options.interleaved);
    part.out_partner = pair_up(part.out, depth / 2, options.interleaved);
  }
  const bool packets = std::ranges::all_of(parts, [&](const AppendedPart& part) {
    return takes_packets(part.tiling.columns, {&part.x, &part.out, &a.frequencies}) &&
           part.place_stride % vector_bytes == 0;
  });
  std::uint32_t blocks = 0;
  for (AppendedPart& part : parts) {
    tile_part(part, packets ? packet_elements : singles_in_map);
    blocks = std::max(blocks, part.blocks);
  }
  call.launch({detail::AreasOf<detail::RopeKernels>::rope, "rope_append", packets ? "_packets" : "_singles"},
              {.grid = {blocks, parts.size()}, .block = map_threads}, a);
}

}  // namespace barecuda::ops
