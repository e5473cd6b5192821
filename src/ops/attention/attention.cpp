// The checks and the launches of `ops::attention`.
#include <barecuda/detail/areas.hpp>
#include <barecuda/embedded/attention.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>

#include "core/core.hpp"
#include "kernels/tensor_map_layout.hpp"
#include "ops/attention/run.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::attention {
namespace {

using frame::Call;
using Areas = detail::AreasOf<detail::AttentionKernels>;

constexpr int64_t max_depth = 256;
constexpr int64_t vector_bytes = 16;
/// Tiles may stick out past the last row and the last key.
constexpr int64_t max_tokens = unlimited - 1024;

constexpr std::size_t batch_axis = 0;
constexpr std::size_t head_axis = 1;
constexpr std::size_t token_axis = 2;
constexpr std::size_t last_axis = 3;
constexpr std::size_t axes = 4;

struct Operands {
  const frame::Operand& q;
  const frame::Operand& k;
  const frame::Operand& v;
  const frame::Operand& lengths;
  const frame::Operand& bias;
  const frame::Operand& out;
};

/// The kernels for one element type.
struct Kernels {
  const detail::EmbeddedArea& area;
  std::string_view prefix;

  static Kernels of(DType type) {
    if (type == DType::f16) return {Areas::f16, "attention_f16_"};
    return type == DType::bf16 ? Kernels{Areas::bf16, "attention_bf16_"}
                               : Kernels{Areas::f32, "attention_f32_"};
  }
};

struct ResolvedTier : detail::Slot {
  std::once_flag once;
  Tier tier{};
};

/// All the areas have the same tiers.
Hardware hardware_of(const Call& call, const Kernels& kernels) {
  auto& resolved = detail::state_of(call.stream()).slot<ResolvedTier>();
  std::call_once(resolved.once,
                 [&] { resolved.tier = detail::resolve(call.stream().gpu(), kernels.area).tier; });
  const DeviceInfo& device = call.device();
  return {.tier = resolved.tier,
          .sm_count = device.sm_count,
          .shared_per_block = static_cast<int>(device.shared_bytes_per_block),
          .l2_bytes = static_cast<int64_t>(device.l2_bytes)};
}

void check_bias(const Call& call, const Operands& o) {
  if (!o.bias.given()) return;
  if (o.bias.type() != DType::f32) call.require_same_type(o.bias, o.q);
  call.require_rank(o.bias, 1, axes);
  const Shape scores{o.q.extent(batch_axis), o.q.extent(head_axis), o.q.extent(token_axis),
                     o.k.extent(token_axis)};
  for (std::size_t axis = 0; axis < o.bias.rank(); ++axis) {
    if (o.bias.extent(axis) == 1 || o.bias.extent(axis) == scores[axes - o.bias.rank() + axis]) continue;
    call.refuse("bias has shape ", o.bias.shape(), " but must broadcast to the scores' shape ", scores,
                "; each of its axes, counted from the last, must be the same or 1");
  }
}

void check_operands(const Call& call, const Operands& o, const ops::AttentionOptions& options) {
  for (const frame::Operand* operand : {&o.q, &o.k, &o.v, &o.out}) {
    call.require_rank(*operand, axes, axes);
    call.require_same_type(*operand, o.q);
  }
  const int64_t batch = o.q.extent(batch_axis);
  const int64_t heads = o.q.extent(head_axis);
  const int64_t kv_heads = o.k.extent(head_axis);
  const int64_t depth = o.q.last_extent();
  call.require_shape(o.k, {batch, kv_heads, o.k.extent(token_axis), depth}, o.q);
  call.require_same_shape(o.v, o.k);
  call.require_same_shape(o.out, o.q);
  if (kv_heads == 0 ? heads != 0 : heads % kv_heads != 0) {
    call.refuse("k has shape ", o.k.shape(), ", and its heads do not divide those of q, which has shape ",
                o.q.shape(), "; the axes are [batch, heads, tokens, depth]");
  }
  if (depth % 8 != 0 || depth > max_depth) {
    call.refuse("q has shape ", o.q.shape(), " but its depth must be a multiple of 8 up to ", max_depth,
                "; pad a depth in between with zeros, and give the scale");
  }
  call.require_leading_axes(o.lengths, {batch}, o.q);
  check_bias(call, o);
  if (options.scale && !std::isfinite(*options.scale))
    call.refuse("scale is ", *options.scale, "; give a finite number");
  if (!std::isfinite(options.softcap) || options.softcap < 0)
    call.refuse("softcap is ", options.softcap, "; give a positive, finite number, or 0 for no cap");
}

Sizes sizes_of(const Call& call, const Operands& o, const ops::AttentionOptions& options) {
  int64_t keys = o.k.extent(token_axis);
  if (!options.key_lengths.on_device()) keys = std::clamp<int64_t>(options.key_lengths.number(), 0, keys);
  call.require_at_most(static_cast<int64_t>(o.q.shape().size()) / o.q.last_extent(), "rows of queries",
                       max_tokens);
  call.require_at_most(keys, "keys", max_tokens);
  const int64_t window = options.window.value();
  const auto reach = static_cast<int>(window == 0 ? unlimited : std::min<int64_t>(window - 1, unlimited));
  return {.type = o.q.type(),
          .batch = static_cast<int>(o.q.extent(batch_axis)),
          .heads = static_cast<int>(o.q.extent(head_axis)),
          .kv_heads = static_cast<int>(o.k.extent(head_axis)),
          .queries = static_cast<int>(o.q.extent(token_axis)),
          .keys = static_cast<int>(keys),
          .depth = static_cast<int>(o.q.last_extent()),
          .behind = reach,
          .ahead = options.causal ? 0 : reach,
          .lengths_on_device = options.key_lengths.on_device()};
}

/// The stride of one of four axes, which are the view's last. It is 0 where the view has one element or no
/// axis.
int64_t stride_of(const AnyView& view, std::size_t axis) {
  const std::size_t missing = axes - view.shape().rank();
  return axis < missing || view.shape()[axis - missing] == 1 ? 0 : view.strides()[axis - missing];
}

Strides strides_of(const AnyView& view) {
  return {stride_of(view, batch_axis), stride_of(view, head_axis), stride_of(view, token_axis)};
}

/// Stages an operand that is not as `Operand` demands. TMA cannot repeat elements either.
Operand vectors_of(Call& call, const frame::Operand& operand, bool through_tma) {
  const AnyView& view = operand.view();
  const auto element = static_cast<int64_t>(view.element_bytes());
  bool fits = stride_of(view, last_axis) == 1 && stride_of(view, token_axis) * element <= INT32_MAX &&
              reinterpret_cast<std::uintptr_t>(view.data()) % vector_bytes == 0;
  for (const std::size_t axis : {batch_axis, head_axis, token_axis}) {
    const int64_t bytes = stride_of(view, axis) * element;
    fits = fits && bytes % vector_bytes == 0 && (!through_tma || bytes != 0 || view.shape()[axis] == 1);
  }
  if (!fits) call.stage(operand);
  return {operand.view().data(), strides_of(operand.view())};
}

/// A bias that is not contiguous along the keys is copied, without repeating what its other axes share.
Bias bias_of(Call& call, const frame::Operand& operand, int keys) {
  if (!operand.given()) return {};
  const AnyView* view = &operand.view();
  if (stride_of(*view, last_axis) != 1 && keys > 1) {
    std::array<int64_t, axes> strides{};
    std::array<int64_t, axes> extents{1, 1, 1, keys};
    for (std::size_t axis = 0; axis < axes; ++axis) {
      strides.at(axis) = stride_of(*view, axis);
      if (axis != last_axis && strides.at(axis) != 0)
        extents.at(axis) = operand.extent(axis + operand.rank() - axes);
    }
    const AnyView& copy = call.scratch(operand.type(), Shape(extents));
    copy.copy_from(call.stream(), view->restride(copy.shape(), strides));
    view = &copy;
  }
  return {.data = view->data(), .strides = strides_of(*view), .is_f32 = operand.type() == DType::f32};
}

Lengths lengths_of(const frame::Operand& operand) {
  if (!operand.given()) return {};
  return {.data = operand.view().data(),
          .stride = operand.view().size() == 1 ? 0 : operand.view().strides().front(),
          .wide = operand.view().element_bytes() == sizeof(int64_t),
          .is_signed = operand.type() == DType::i32 || operand.type() == DType::i64};
}

/// Each box is one panel of a tile.
raw::TensorMapBytes map_of(const Call& call, const AnyView& view, int box_heads, int box_tokens) {
  constexpr unsigned element_bytes = 2;
  const auto extent = [&](std::size_t axis) { return static_cast<std::uint64_t>(view.shape()[axis]); };
  const auto pitch = [&](std::size_t axis) {
    return static_cast<std::uint64_t>(std::max(stride_of(view, axis) * element_bytes, vector_bytes));
  };
  return detail::encode(
      call.stream(),
      {.data = view.data(),
       .element_bytes = element_bytes,
       .rank = axes,
       .extents = {extent(last_axis), extent(head_axis), extent(token_axis), extent(batch_axis)},
       .stride_bytes = {pitch(head_axis), pitch(token_axis), pitch(batch_axis)},
       .box = {panel_row_bytes / element_bytes, static_cast<unsigned>(box_heads),
               static_cast<unsigned>(box_tokens), 1, 1},
       .swizzle = Swizzle::bytes128});
}

void launch_tiles(const Call& call, const Kernels& kernels, const Operands& o, const Plan& plan) {
  const frame::Entry entry{kernels.area, kernels.prefix, plan.entry};
  const Launch geometry{.grid = plan.blocks, .block = plan.threads, .shared_bytes = plan.shared_bytes};
  if (plan.unit != Unit::wgmma) {
    call.launch(entry, geometry, plan.problem);
    return;
  }
  const int heads = plan.problem.group_heads.value;
  call.launch(entry, geometry,
              HopperArguments<raw::TensorMapBytes>{
                  map_of(call, o.q.view(), heads, plan.problem.schedule.tile_rows / heads),
                  map_of(call, o.k.view(), 1, plan.tile_keys), map_of(call, o.v.view(), 1, plan.tile_keys),
                  plan.problem, plan.pipeline});
}

void launch_combine(const Call& call, const Kernels& kernels, const Problem& p, int64_t rows) {
  const int splits = p.schedule.splits.value;
  const int64_t lanes = frame::power_of_two_above(frame::ceil_div(splits, combine_lane_splits));
  const Combination combination{.out = p.out,
                                .partials = p.partials,
                                .quads = static_cast<int>(rows * p.depth / 4),
                                .splits = splits,
                                .lane_bits = std::countr_zero(static_cast<std::uint64_t>(lanes)),
                                .row_quads = Divisor::of(p.depth / 4),
                                .queries = Divisor::of(p.queries),
                                .heads = Divisor::of(p.heads)};
  call.launch({kernels.area, kernels.prefix, "combine"},
              {.grid = blocks_for(combination.quads * lanes, combine_threads), .block = combine_threads},
              combination);
}

}  // namespace

void run(const Stream& stream, const AnyView& q, const AnyView& k, const AnyView& v, const AnyView& out,
         const ops::AttentionOptions& options, Rule rule) {
  Call call(stream, "attention");
  const frame::Operand& queries = call.input("q", q, frame::floats);
  const Operands o{.q = queries,
                   .k = call.input("k", k, frame::floats),
                   .v = call.input("v", v, frame::floats),
                   .lengths = call.input("key_lengths", options.key_lengths),
                   .bias = call.optional_input("bias", options.bias, frame::floats),
                   .out = call.output("out", out, frame::floats, {queries})};
  check_operands(call, o, options);
  if (!call.begin()) return;
  const Sizes sizes = sizes_of(call, o, options);
  if (sizes.keys == 0) {
    constexpr std::array<std::byte, sizeof(float)> zero{};
    out.fill(stream, std::span(zero).first(out.element_bytes()));
    return;
  }

  const Kernels kernels = Kernels::of(sizes.type);
  const Hardware hardware = hardware_of(call, kernels);
  Plan plan = plan_for(sizes, hardware, rule(sizes, hardware));
  Problem& p = plan.problem;
  const bool through_tma = plan.unit == Unit::wgmma;
  p.q = vectors_of(call, o.q, through_tma);
  p.k = vectors_of(call, o.k, through_tma);
  p.v = vectors_of(call, o.v, through_tma);
  p.out = vectors_of(call, o.out, false);
  p.bias = bias_of(call, o.bias, sizes.keys);
  p.lengths = lengths_of(o.lengths);
  p.scale = options.scale.value_or(1 / std::sqrt(static_cast<float>(sizes.depth)));
  p.softcap = options.softcap;
  p.plain = p.scale > 0 && p.softcap == 0 && !o.bias.given();

  const int64_t rows = int64_t{sizes.batch} * sizes.heads * sizes.queries;
  const int splits = p.schedule.splits.value;
  if (splits > 1) {
    auto* floats = static_cast<float*>(call.scratch(DType::f32, {rows, splits, sizes.depth + 2}).data());
    p.partials = {floats, reinterpret_cast<Normalizer*>(floats + rows * splits * sizes.depth)};
  }
  launch_tiles(call, kernels, o, plan);
  if (splits > 1) launch_combine(call, kernels, p, rows);
  call.finish();
}

}  // namespace barecuda::attention

namespace barecuda::ops {

void attention(const Stream& stream, const AnyView& q, const AnyView& k, const AnyView& v, const AnyView& out,
               const AttentionOptions& options) {
  attention::run(stream, q, k, v, out, options,
                 [](const attention::Sizes& sizes, const attention::Hardware& hardware) {
                   return choose(sizes, hardware);
                 });
}

}  // namespace barecuda::ops
