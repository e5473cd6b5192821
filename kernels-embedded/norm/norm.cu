// Layer and RMS normalisation of rows that stay in registers between the reading and the writing.
//
// A layer norm subtracts a pivot, which is the mean as FP32 can sum it, and then sums the differences and
// their squares. The first of those sums is what the pivot missed, so no accuracy is lost to a large mean.
#include <barecuda/device/activations.cuh>

#include "../frame/row_reduction.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// The sums of a whole row about the first chunk's pivot. Each thread gets a part of them.
BARECUDA_DEVICE float2 sum_partials(const float4* partials, uint32_t chunks, const Place& place,
                                    float pivot) {
  float2 sums{};
#pragma unroll 1
  for (uint32_t i = place.thread; i < chunks; i += place.threads) {
    const auto [own_pivot, count, sum, squares] = load_global<float4>(partials + i);
    const float shift = own_pivot - pivot;
    sums.x += sum + count * shift;
    sums.y += squares + shift * (2 * sum + count * shift);
  }
  return sums;
}

template <class Access>
BARECUDA_DEVICE void norm(const NormArguments& a) {
  const Place place = Place::in(a.tiling);
  const Access access(place);
  const char* x = a.x.row(place.row);
  char* out = a.out.row(place.row);
  auto* partials = partials_of<float4>(a.partials, a.tiling, place);
  const uint32_t chunk_columns = place.threads * Access::count;
  const float count = min(chunk_columns, a.tiling.columns - place.chunk * chunk_columns);
  prefetch_share<Access>(a.x, x, place);
  if (place.row == 0) {
    prefetch_share<Access>(a.weight, a.weight.data, place);
    prefetch_share<Access>(a.bias, a.bias.data, place);
  }
  follow_earlier_kernels();

  const auto fetched = access.fetch(a.x, x);
  Values<Access::count> values;
  if (a.residual.data == nullptr) {
    values = fetched.values();
  } else {
    const auto residual = access.fetch(a.residual, a.residual.row(place.row)).values();
    values = fetched.values();
#pragma unroll
    for (int i = 0; i < Access::count; ++i) values[i] += residual[i];
    if (a.sum.data != nullptr && a.pass != Pass::partial) access.store(a.sum, a.sum.row(place.row), values);
  }
  // Only a packet leaves registers for the weight and the bias to arrive during the reductions.
  constexpr bool fetches_early = Access::count == packet_elements;
  typename Access::Fetched fetched_weight, fetched_bias;
  if constexpr (fetches_early) {
    fetched_weight = access.fetch(a.weight, a.weight.data);
    fetched_bias = access.fetch(a.bias, a.bias.data);
  }

  float pivot = 0;
  if (a.pass == Pass::finish) {
    pivot = load_global<float4>(partials).x;
  } else if (a.centres) {
#pragma unroll
    for (int i = 0; i < Access::count; ++i) pivot += values[i];
    pivot = __fdividef(reduce_row<0>(place, pivot, Sum{}), count);
  }
  float2 sums{};
#pragma unroll
  for (int i = 0; i < Access::count; ++i) {
    if (access.has(i)) values[i] -= pivot;
    sums = {sums.x + values[i], fmaf(values[i], values[i], sums.y)};
  }
  if (a.pass == Pass::finish) sums = sum_partials(partials, a.tiling.chunks.value, place, pivot);
  sums = reduce_row<1>(place, sums, [](float2 u, float2 v) { return float2{u.x + v.x, u.y + v.y}; });
  if (a.pass == Pass::partial) {
    if (place.thread == 0) store_global(partials + place.chunk, float4{pivot, count, sums.x, sums.y});
    return;
  }

  const float mean = a.centres ? sums.x * a.inverse_columns : 0;
  const float factor = rsqrtf(at_least(sums.y * a.inverse_columns - mean * mean, 0) + a.epsilon);
#pragma unroll
  for (int i = 0; i < Access::count; ++i) values[i] = fmaf(values[i], factor, -mean * factor);
  if (a.weight.data != nullptr) {
    if constexpr (!fetches_early) fetched_weight = access.fetch(a.weight, a.weight.data);
    const auto weight = fetched_weight.values();
#pragma unroll
    for (int i = 0; i < Access::count; ++i) values[i] *= weight[i];
  }
  if (a.bias.data != nullptr) {
    if constexpr (!fetches_early) fetched_bias = access.fetch(a.bias, a.bias.data);
    const auto bias = fetched_bias.values();
#pragma unroll
    for (int i = 0; i < Access::count; ++i) values[i] += bias[i];
  }
  access.store(a.out, out, values);
}

BARECUDA_REDUCTION_ENTRIES(norm, norm_threads, NormArguments)

}  // namespace barecuda::frame
