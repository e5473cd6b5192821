#include <barecuda/embedded/group_norm.hpp>
#include <barecuda/ops/group_norm.hpp>

#include "kernels-embedded/group_norm/arguments.hpp"
#include "ops/frame/activation.hpp"
#include "ops/frame/fold.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// As [images, channels, pixels...], whatever the layout.
Axes channels_second(const Operand& operand, std::size_t channel_axis) {
  Axes axes(operand);
  const Axes::Axis channels = axes.remove(channel_axis);
  axes.insert(1, channels);
  return axes;
}

}  // namespace

void group_norm(const Stream& stream, const AnyView& x, const AnyView& weight, const AnyView& bias,
                const AnyView& out, const GroupNormOptions& options) {
  Call call(stream, "group_norm");
  const Operand& in = call.input("x", x, floats);
  const Operand& scales = call.optional_input("weight", weight, floats);
  const Operand& offsets = call.optional_input("bias", bias, floats);
  const Operand& result = call.output("out", out, floats, {in});
  call.require_enumerator("layout", options.layout, Layout::nhwc);
  call.require_rank(in, 2);
  const std::size_t channel_axis = options.layout == Layout::nchw ? 1 : in.rank() - 1;
  const std::int64_t images = in.extent(0);
  const std::int64_t channels = in.extent(channel_axis);
  if (options.groups == 0 || channels % options.groups != 0)
    call.refuse("x has shape ", in.shape(), ", whose ", channels, " channels do not make ", options.groups,
                " groups");
  for (const Operand* each : {&scales, &offsets}) call.require_shape(*each, {channels}, in);
  call.require_same_shape(result, in);
  call.require_between("epsilon", options.epsilon, 0);
  GroupNormArguments a{.activation = function_of(call, options.activation),
                       .negative_slope = options.negative_slope};
  if (!call.begin()) return;
  call.require_at_most(images * channels, "channels in all");
  call.require_at_most(static_cast<std::int64_t>(x.size()) / channels, "pixels in all");

  const detail::EmbeddedArea& area = detail::AreasOf<detail::GroupNormKernels>::group_norm;
  if (!channels_second(in, channel_axis).merge(2, in.rank())) call.stage(in);
  Axes planes = channels_second(in, channel_axis);
  (void)planes.merge(2, in.rank());
  Fold fold = plan_fold(Size::of(call, planes), planes.rows(), call.device().sm_count);
  fold.partials = call.scratch(DType::f32, {images, channels, fold.chunks.value, moments_floats}).data();
  call.launch({area, "group_norm_channels"}, launch_of(fold), fold);

  const AnyView& coefficients = call.scratch(DType::f32, {3, images, channels});
  const std::array parts{coefficients.select(0, 0), coefficients.select(0, 1), coefficients.select(0, 2)};
  const auto group_channels = static_cast<std::uint32_t>(channels / options.groups);
  const GroupArguments groups{.moments = fold.partials,
                              .groups = divisor_of(options.groups),
                              .group_channels = group_channels,
                              .group_moments = group_channels * static_cast<std::uint32_t>(fold.chunks.value),
                              .epsilon = options.epsilon,
                              .means = static_cast<float*>(parts[0].data()),
                              .factors = static_cast<float*>(parts[1].data()),
                              .shifts = static_cast<float*>(parts[2].data()),
                              .weight = rows_of(scales),
                              .bias = rows_of(offsets)};
  call.launch({area, "group_norm_groups"}, {.grid = images * options.groups, .block = group_threads}, groups);

  const auto spread = [&](const AnyView& part) {
    Axes axes(part);
    while (axes.rank() < in.rank()) axes.insert(options.layout == Layout::nchw ? 2 : 1, {});
    return axes.broadcast_from_first(in.shape());
  };
  Axes from(in), to(result), means = spread(parts[0]), factors = spread(parts[1]), shifts = spread(parts[2]);
  lengthen_rows({&to, &from, &means, &factors, &shifts});
  const Size size = Size::of(call, to);
  a.x = from.rows();
  a.means = means.rows();
  a.factors = factors.rows();
  a.shifts = shifts.rows();
  a.out = to.rows();
  const Tiled tiled = tile_map(size, {&a.x, &a.means, &a.factors, &a.shifts, &a.out});
  a.tiling = tiled.tiling;
  call.launch({area, "group_norm", tiled.variant}, tiled.launch, a);
}

}  // namespace barecuda::ops
