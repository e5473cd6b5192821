#include <barecuda/embedded/pool.hpp>
#include <barecuda/ops/pool.hpp>

#include <algorithm>

#include "kernels-embedded/pool/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

/// Without its strides.
PoolAxis pool_axis(const Call& call, std::int64_t inputs, std::int64_t window, std::int64_t stride,
                   std::int64_t padding, bool round_up) {
  call.require_at_most(std::max({inputs, window, stride, padding}), "pixels along one axis", max_count / 4);
  if (window == 0 || stride == 0 || padding > window / 2) {
    call.refuse("the window is ", window, ", the stride ", stride, " and the padding ", padding,
                "; give a positive window and stride, and padding of at most half the window");
  }
  const std::int64_t slack = inputs + 2 * padding - window + (round_up ? stride - 1 : 0);
  if (inputs == 0 || slack < 0)
    call.refuse("a window of ", window, " does not fit ", inputs, " pixels with a padding of ", padding);
  // No window may start in the padding at the end.
  const std::int64_t outputs = std::min(slack, inputs + padding - 1) / stride + 1;
  return {divisor_of(outputs), static_cast<int>(inputs), static_cast<int>(window), static_cast<int>(stride),
          static_cast<int>(padding)};
}

/// Takes out the two spatial axes, which leaves images of channels.
Rows images_of(const Operand& operand, std::size_t y, std::int64_t& y_stride, std::int64_t& x_stride) {
  Axes axes(operand);
  y_stride = axes.remove(y).stride;
  x_stride = axes.remove(y).stride;
  return axes.rows();
}

}  // namespace

void pool2d(const Stream& stream, Pooling pooling, const AnyView& x, const AnyView& out,
            const PoolOptions& options) {
  Call call(stream, "pool2d");
  const Operand& in = call.input("x", x, floats);
  const Operand& pooled = call.output("out", out, floats);
  call.require_enumerator("pooling", pooling, Pooling::average);
  call.require_enumerator("layout", options.layout, Layout::nhwc);
  call.require_rank(in, 4, 4);
  const std::size_t y = options.layout == Layout::nhwc ? 1 : 2;
  const std::int64_t channels = in.extent(options.layout == Layout::nhwc ? 3 : 1);
  const Spatial stride = options.stride.value_or(options.window);
  PoolArguments a{
      .averages = pooling == Pooling::average,
      .counts_padding = options.counts_padding,
      .y = pool_axis(call, in.extent(y), options.window.h, stride.h, options.padding.h, options.round_up),
      .x =
          pool_axis(call, in.extent(y + 1), options.window.w, stride.w, options.padding.w, options.round_up)};
  const Shape pixels{a.y.outputs.value, a.x.outputs.value};
  call.require_shape(pooled, joined(joined(axes_of(in.shape(), 0, y), pixels), axes_of(in.shape(), y + 2, 4)),
                     in);
  if (!call.begin()) return;

  const auto outputs = static_cast<std::int64_t>(out.size());
  call.require_at_most(outputs, "elements of out", max_count - map_threads);
  a.input = images_of(in, y, a.y.input_stride, a.x.input_stride);
  a.out = images_of(pooled, y, a.y.out_stride, a.x.out_stride);
  const bool packets =
      takes_packets(channels, {&a.input, &a.out}) &&
      (a.y.input_stride | a.x.input_stride | a.y.out_stride | a.x.out_stride) % vector_bytes == 0;
  const int group = packets ? packet_elements : 1;
  a.threads = static_cast<std::uint32_t>(outputs / group);
  a.channel_groups = divisor_of(channels / group);
  a.channels_last = a.input.step < a.x.input_stride;
  call.launch({detail::AreasOf<detail::PoolKernels>::pool, "pool", packets ? "_packets" : "_singles"},
              {.grid = blocks_for(a.threads, map_threads), .block = map_threads}, a);
}

}  // namespace barecuda::ops
