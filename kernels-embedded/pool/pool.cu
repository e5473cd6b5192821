// Max and average pooling.
#include "../frame/activation.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// The input pixels under one window, along one axis.
struct Span {
  int begin;
  int end;
  int divisor;

  BARECUDA_DEVICE Span(const PoolAxis& axis, int output, bool counts_padding) {
    const int first = output * axis.stride - axis.padding;
    const int padded = min(axis.window, axis.inputs + axis.padding - first);
    begin = max(first, 0);
    end = min(first + padded, axis.inputs);
    divisor = counts_padding ? padded : end - begin;
  }
};

template <class Access>
BARECUDA_DEVICE void pool(const PoolArguments& a) {
  constexpr int in_flight = 3;
  int rest = blockIdx.x * blockDim.x + threadIdx.x;
  const bool real = uint32_t(rest) < a.threads;
  const auto take = [&](const Divisor& extent) {
    const Division division = extent.divide(rest);
    rest = division.quotient;
    return division.remainder;
  };
  uint32_t group = a.channels_last ? take(a.channel_groups) : 0;
  const int out_x = take(a.x.outputs);
  const int out_y = take(a.y.outputs);
  if (!a.channels_last) group = take(a.channel_groups);
  const Span ys(a.y, out_y, a.counts_padding), xs(a.x, out_x, a.counts_padding);
  const auto channels_if = [&](bool there) { return Access({.thread = group, .columns = there ? ~0U : 0}); };
  follow_earlier_kernels();
  if (!real) return;

  Values<Access::count> result{};
  if (!a.averages) transform(result, [](float) { return -INFINITY; });
  const char* image = a.input.data + rest * a.input.stride;
#pragma unroll 1
  for (int y = ys.begin; y < ys.end; ++y) {
#pragma unroll 1
    for (int x = xs.begin; x < xs.end; x += in_flight) {
      typename Access::Fetched taps[in_flight];
#pragma unroll
      for (int tap = 0; tap < in_flight; ++tap) {
        taps[tap] = channels_if(tap < xs.end - x)
                        .fetch(a.input, image + y * a.y.input_stride + (int64_t{x} + tap) * a.x.input_stride);
      }
#pragma unroll
      for (int tap = 0; tap < in_flight && tap < xs.end - x; ++tap) {
        const auto values = taps[tap].values();
#pragma unroll
        for (int i = 0; i < Access::count; ++i) {
          const bool replaces = values[i] > result[i] || values[i] != values[i];
          result[i] = a.averages ? result[i] + values[i] : replaces ? values[i] : result[i];
        }
      }
    }
  }
  if (a.averages) {
    const float factor = 1 / (float(ys.divisor) * xs.divisor);
    transform(result, [&](float sum) { return sum * factor; });
  }
  char* out = a.out.data + rest * a.out.stride + out_y * a.y.out_stride + out_x * a.x.out_stride;
  channels_if(true).store(a.out, out, result);
}

BARECUDA_OPERATION_ENTRY(pool_packets, map_threads, PoolArguments, pool<Packet>)
BARECUDA_OPERATION_ENTRY(pool_singles, map_threads, PoolArguments, pool<Singles<1>>)

}  // namespace barecuda::frame
