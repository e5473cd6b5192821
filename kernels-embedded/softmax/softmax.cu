// Softmax over rows that stay in registers between the reading and the writing.
#include <barecuda/device/activations.cuh>

#include <cfloat>

#include "../frame/row_reduction.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

template <class Access>
BARECUDA_DEVICE void softmax(const SoftmaxArguments& a) {
  constexpr float log2_e = 1.4426950408889634F;
  const Place place = Place::in(a.tiling);
  const Access access(place);
  const char* x = a.x.row(place.row);
  char* out = a.out.row(place.row);
  auto* partials = partials_of<float2>(a.partials, a.tiling, place);
  const uint32_t chunks = a.pass == Pass::finish ? a.tiling.chunks.value : 0;
  const float rate = a.scale * log2_e;
  prefetch_share<Access>(a.x, x, place);
  follow_earlier_kernels();

  auto values = access.fetch(a.x, x).values();
  float peak = -FLT_MAX;  // Finite, so that a row with nothing but minus infinity gives no NaN.
#pragma unroll
  for (int i = 0; i < Access::count; ++i) {
    if (!access.has(i)) values[i] = -INFINITY;
    peak = fmaxf(peak, values[i]);
  }
#pragma unroll 1
  for (uint32_t i = place.thread; i < chunks; i += place.threads)
    peak = fmaxf(peak, load_global<float2>(partials + i).x);
  peak = reduce_row<0>(place, peak, Max{});

  float total = 0;
#pragma unroll
  for (int i = 0; i < Access::count; ++i) {
    const float below = values[i] - peak;
    const float weight = fast_exp2(below * rate);
    total += weight;
    values[i] = a.logarithm ? below : weight;
  }
  if (a.pass == Pass::finish) total = 0;
#pragma unroll 1
  for (uint32_t i = place.thread; i < chunks; i += place.threads) {
    const auto partial = load_global<float2>(partials + i);
    total += partial.y * fast_exp2((partial.x - peak) * rate);
  }
  total = reduce_row<1>(place, total, Sum{});

  if (a.pass == Pass::partial) {
    if (place.thread == 0) store_global(partials + place.chunk, float2{peak, total});
    return;
  }
  total = at_least(total, 1);  // The peak's own weight is 1, so this changes only a row that is all masked.
  const float factor = a.logarithm ? a.scale : __fdividef(1, total);
  const float offset = a.logarithm ? -logf(total) : 0;
#pragma unroll
  for (int i = 0; i < Access::count; ++i) values[i] = fmaf(values[i], factor, offset);
  access.store(a.out, out, values);
}

BARECUDA_REDUCTION_ENTRIES(softmax, softmax_threads, SoftmaxArguments)

}  // namespace barecuda::frame
