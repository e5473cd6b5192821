// The norm of a few rows, which each CTA of a linear layer works out for itself while its first weights
// arrive.
#pragma once

#include <barecuda/device/activations.cuh>
#include <barecuda/device/reduce.cuh>

#include "../frame/access.cuh"
#include "few_rows.hpp"

namespace barecuda::frame {

/// Reads zeros unless `real`.
template <Number16 T, Caching How = Caching::plain>
BARECUDA_DEVICE Vector<T> vector_if(const char* from, bool real) {
  Vector<T> vector{};
  load_vector_if<How>(vector.words, from, real);
  return vector;
}

/// It may precede `wait_for_earlier_kernels`. The CTAs share the lines out among them.
BARECUDA_DEVICE void prefetch_norm(const FusedNorm& norm, int row_bytes) {
  const char* row = threadIdx.x == 0 ? norm.weight : norm.bias;
  if (threadIdx.x < 2 && row != nullptr && blockIdx.x < (row_bytes + 127) / 128)
    prefetch_to_l2(row + blockIdx.x * 128);
}

/// Writes the normalised rows of `x` to shared memory, and ends with a barrier. A layer norm sums differences
/// from the row's first element, so that a large mean costs no accuracy. `fetch_weights` is called once the
/// first loads of x are on their way, since they would wait behind the weights.
template <Number16 T, class Fetch>
BARECUDA_DEVICE void normalize_rows(const FusedNorm& norm, const Rows& x, int rows, int row_bytes, char* to,
                                    const Fetch& fetch_weights) {
  constexpr int group_lanes = 16;
  __shared__ float2 group_sums[few_rows_most_warps * warp_size / group_lanes];
  const int row = threadIdx.x >> norm.row_thread_bits;
  const int first = (threadIdx.x - (row << norm.row_thread_bits)) * vector_bytes;
  const int stride = vector_bytes << norm.row_thread_bits;
  const int end = row < rows ? row_bytes : 0;
  const char* from = x.row(min(row, rows - 1));
  to += row * normalized_row_bytes(row_bytes);
  const auto load = [&](const char* data, int at) {
    return vector_if<T>(data + at, data != nullptr && at < end);
  };

  Vector<T> values = load(from, first);
  Vector<T> weight = load(norm.weight, first);
  Vector<T> bias = load(norm.bias, first);
  const Vector<T> head = vector_if<T>(from, norm.centres);
  fetch_weights();
  const float pivot = head[0];
  float2 sums{};
#pragma unroll 1
  for (int at = first; at < end; at += stride) {
    const Vector<T> next = load(from, at + stride);
    *reinterpret_cast<Vector<T>*>(to + at) = values;
#pragma unroll
    for (int i = 0; i < Vector<T>::count; ++i) {
      const float difference = values[i] - pivot;
      sums = {sums.x + difference, fmaf(difference, difference, sums.y)};
    }
    values = next;
  }

  const auto add = [](float2 u, float2 v) { return float2{u.x + v.x, u.y + v.y}; };
  sums = warp_reduce<group_lanes>(sums, add);
  if (threadIdx.x % group_lanes == 0) group_sums[threadIdx.x / group_lanes] = sums;
  __syncthreads();
  const int groups = stride / vector_bytes / group_lanes;
  sums = {};
#pragma unroll 4
  for (int group = 0; group < groups; ++group) sums = add(sums, group_sums[row * groups + group]);
  const float inverse_count = __fdividef(sizeof(T), row_bytes);
  const float offset = norm.centres ? sums.x * inverse_count : 0;
  const float factor = rsqrtf(at_least(sums.y * inverse_count - offset * offset, 0) + norm.epsilon);

#pragma unroll 1
  for (int at = first; at < end; at += stride) {
    const Vector<T> next_weight = load(norm.weight, at + stride);
    const Vector<T> next_bias = load(norm.bias, at + stride);
    Vector<T>& stored = *reinterpret_cast<Vector<T>*>(to + at);
    values = stored;
    float results[Vector<T>::count];
#pragma unroll
    for (int i = 0; i < Vector<T>::count; ++i)
      results[i] =
          fmaf((values[i] - pivot - offset) * factor, norm.weight != nullptr ? weight[i] : 1, bias[i]);
    stored = Vector<T>::pack(results);
    weight = next_weight;
    bias = next_bias;
  }
  __syncthreads();
}

}  // namespace barecuda::frame
