// A linear layer on a few rows, in one launch that streams the weights once.
//
// A CTA takes 16 rows of the weights, and its warps take turns along k. Both factors go from global memory
// straight into `mma.sync` fragments, 16 bytes to a lane. That permutes k, but alike in both of them. In a
// gated layer the lower 8 rows of the tile come from the second half of the weights.
#pragma once

#include <barecuda/device/activations.cuh>
#include <barecuda/device/mma.cuh>
#include <barecuda/device/reduce.cuh>

#include "../frame/activation.cuh"
#include "few_rows.hpp"

namespace barecuda::frame {

/// Four lanes share a row, so one load of a warp covers this much of it.
inline constexpr int load_bytes = 4 * vector_bytes;
inline constexpr int loads_per_step = step_bytes / load_bytes;

/// Reads zeros unless `real`.
template <Number16 T>
BARECUDA_DEVICE Vector<T> vector_if(const char* from, bool real) {
  Vector<T> vector{};
  load_vector_if(vector.words, from, real);
  return vector;
}

/// The same for memory that is read once, which leaves L1 to x.
template <Number16 T>
BARECUDA_DEVICE Vector<T> stream_vector_if(const char* from, bool real) {
  Vector<T> v{};
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, "
      "[%4]; }"
      : "+r"(v.words[0]), "+r"(v.words[1]), "+r"(v.words[2]), "+r"(v.words[3])
      : "l"(from), "r"(int{real}));
  return v;
}

/// A lane's walk along k, in bytes.
struct Walk {
  int first;
  int stride;
  int end;
};

/// The row of x that a lane feeds to the tensor cores, as it is stored.
template <Number16 T>
class PlainRow {
 public:
  struct Fetched {
    Vector<T> x;
  };

  BARECUDA_DEVICE explicit PlainRow(const FewRowsArguments& a)
      : data_(a.x.row(min(lane_index() / 4, a.rows - 1))),
        end_(lane_index() / 4 < a.rows ? a.row_bytes : 0) {}

  BARECUDA_DEVICE void prepare(const FewRowsArguments& /*a*/, const Walk& /*walk*/) {}
  BARECUDA_DEVICE Fetched fetch(const FewRowsArguments& /*a*/, int at) const { return {load(at)}; }
  BARECUDA_DEVICE Vector<T> fragment(const FewRowsArguments& /*a*/, const Fetched& fetched,
                                     int /*at*/) const {
    return fetched.x;
  }

 protected:
  BARECUDA_DEVICE bool has(int at) const { return at < end_; }
  BARECUDA_DEVICE Vector<T> load(int at) const { return vector_if<T>(data_ + at, has(at)); }

  const char* data_;
  int end_;
};

/// The same after a norm. Each CTA works the statistics out for itself, while its first weights arrive.
template <Number16 T>
class NormalizedRow : public PlainRow<T> {
 public:
  struct Fetched {
    Vector<T> x, weight, bias;
  };

  using PlainRow<T>::PlainRow;

  /// A layer norm sums differences from the row's first element, so that a large mean costs no accuracy.
  BARECUDA_DEVICE void prepare(const FewRowsArguments& a, const Walk& walk) {
    __shared__ float2 sums_of[few_rows_most_warps][few_rows];
    const Vector<T> first = vector_if<T>(this->data_, a.centres);
    float2 sums{};
#pragma unroll 1
    for (int at = walk.first; at < this->end_; at += walk.stride) {
      Vector<T> x[loads_per_step];
#pragma unroll
      for (int i = 0; i < loads_per_step; ++i) x[i] = this->load(at + i * load_bytes);
#pragma unroll
      for (int i = 0; i < loads_per_step; ++i) {
        if (!this->has(at + i * load_bytes)) continue;
#pragma unroll
        for (int e = 0; e < Vector<T>::count; ++e) {
          const float difference = x[i][e] - first[0];
          sums = {sums.x + difference, fmaf(difference, difference, sums.y)};
        }
      }
    }
    const auto add = [](float2 u, float2 v) { return float2{u.x + v.x, u.y + v.y}; };
    sums = warp_reduce<4>(sums, add);
    if (lane_index() % 4 == 0) sums_of[warp_index()][lane_index() / 4] = sums;
    __syncthreads();
    sums = {};
#pragma unroll
    for (int warp = 0; warp < few_rows_most_warps; ++warp) {
      if (warp < blockDim.x / warp_size) sums = add(sums, sums_of[warp][lane_index() / 4]);
    }
    const float inverse_count = __fdividef(sizeof(T), a.row_bytes);
    const float offset = a.centres ? sums.x * inverse_count : 0;
    factor_ = rsqrtf(at_least(sums.y * inverse_count - offset * offset, 0) + a.epsilon);
    mean_ = first[0] + offset;
  }

  BARECUDA_DEVICE Fetched fetch(const FewRowsArguments& a, int at) const {
    return {this->load(at), vector_if<T>(a.norm_weight + at, a.norm_weight != nullptr && this->has(at)),
            vector_if<T>(a.norm_bias + at, a.norm_bias != nullptr && this->has(at))};
  }

  BARECUDA_DEVICE Vector<T> fragment(const FewRowsArguments& a, const Fetched& fetched, int at) const {
    if (!this->has(at)) return {};
    float values[Vector<T>::count];
#pragma unroll
    for (int e = 0; e < Vector<T>::count; ++e) {
      const float weight = a.norm_weight != nullptr ? fetched.weight[e] : 1;
      values[e] = fmaf((fetched.x[e] - mean_) * factor_, weight, fetched.bias[e]);
    }
    return Vector<T>::pack(values);
  }

 private:
  float mean_ = 0;
  float factor_ = 0;
};

/// The weights' row that is row `row` of this CTA's tile. Rows past the edge repeat the last one.
BARECUDA_DEVICE const char* weight_row(const FewRowsArguments& a, int row) {
  constexpr int half = tile_weight_rows / 2;
  const int column = a.gated ? blockIdx.x * half + row % half : blockIdx.x * tile_weight_rows + row;
  const int64_t first = a.gated && row >= half ? a.columns : 0;
  return a.weights + (first + min(column, a.columns - 1)) * a.weight_stride;
}

/// One element of the output, and what is added to its sum.
class Element {
 public:
  BARECUDA_DEVICE explicit Element(const FewRowsArguments& a) {
    const int width = a.gated ? tile_weight_rows / 2 : tile_weight_rows;
    const int row = threadIdx.x / tile_weight_rows;
    const int tile_column = threadIdx.x % tile_weight_rows;
    column_ = blockIdx.x * width + tile_column;
    row_ = row < a.rows && tile_column < width && column_ < a.columns ? row : -1;
  }

  /// Only starts the loads.
  BARECUDA_DEVICE void fetch(const FewRowsArguments& a) {
    if (row_ < 0) return;
    fetch(bias_, a.bias, a.bias.data + column_ * a.bias.step);
    if (a.gated) fetch(factor_bias_, a.bias, a.bias.data + (int64_t{a.columns} + column_) * a.bias.step);
    fetch(residual_, a.residual, a.residual.row(row_) + column_ * a.residual.step);
  }

  /// Adds up the warps' accumulators in a fixed order, and stores the result.
  BARECUDA_DEVICE void finish(const FewRowsArguments& a, float4 accumulators) const {
    __shared__ float4 sums_of[few_rows_most_warps][warp_size];
    sums_of[warp_index()][lane_index()] = accumulators;
    __syncthreads();
    if (row_ < 0) return;
    const int tile_column = threadIdx.x % tile_weight_rows;
    float upper = 0, lower = 0;
#pragma unroll
    for (int warp = 0; warp < few_rows_most_warps; ++warp) {
      if (warp >= blockDim.x / warp_size) continue;
      const float4 sums = sums_of[warp][tile_column % 8 * 4 + row_ / 2];
      upper += row_ % 2 == 0 ? sums.x : sums.y;
      lower += row_ % 2 == 0 ? sums.z : sums.w;
    }
    Values<1> value{(tile_column < 8 ? upper : lower) + widen(bias_, a.bias)};
    activate(value, a.activation, a.negative_slope);
    if (a.gated) value[0] *= lower + widen(factor_bias_, a.bias);
    store_as(a.out.type, a.out.row(row_) + column_ * a.out.step, value[0] + widen(residual_, a.residual));
  }

 private:
  BARECUDA_DEVICE static void fetch(uint32_t& to, const Rows& operand, const char* from) {
    load_single_if<2>(to, from, operand.data != nullptr && has_16_bits(operand.type));
    load_single_if<4>(to, from, operand.data != nullptr && !has_16_bits(operand.type));
  }
  BARECUDA_DEVICE static float widen(uint32_t bits, const Rows& operand) {
    return Singles<1>::Fetched{{bits}, operand.type}.values()[0];
  }

  int row_, column_;
  uint32_t bias_ = 0, factor_bias_ = 0, residual_ = 0;
};

template <Number16 T, template <class> class Row>
BARECUDA_DEVICE void linear_few_rows(const FewRowsArguments& a) {
  const int lane = lane_index();
  const Walk walk{warp_index() * step_bytes + lane % 4 * vector_bytes,
                  static_cast<int>(blockDim.x / warp_size) * step_bytes, a.row_bytes};
  const char* upper = weight_row(a, lane / 4);
  const char* lower = weight_row(a, lane / 4 + 8);
  Row<T> x(a);
  Element element(a);

  // A step of a warp is two lines of each of 16 rows, so one line for each lane.
  const auto prefetch = [&](int at) {
    const int line = at - lane % 4 * vector_bytes + lane % 2 * (step_bytes / 2);
    if (line < walk.end) prefetch_to_l2((lane % 4 < 2 ? upper : lower) + line);
#if defined(PF64)
    if (line + 64 < walk.end) prefetch_to_l2((lane % 4 < 2 ? upper : lower) + line + 64);
#endif
  };
#ifdef EARLY
  let_next_kernel_start();
#endif
#pragma unroll 1
  for (int at = walk.first; at < a.ahead_bytes; at += walk.stride) prefetch(at);
#ifdef EARLY
  wait_for_earlier_kernels();
#else
  follow_earlier_kernels();
#endif

  Vector<T> uppers[loads_per_step], lowers[loads_per_step];
  typename Row<T>::Fetched fetched[loads_per_step];
  const auto fetch = [&](int step) {
#pragma unroll
    for (int i = 0; i < loads_per_step; ++i) {
      const int at = step + i * load_bytes;
      uppers[i] = stream_vector_if<T>(upper + at, at < walk.end);
      lowers[i] = stream_vector_if<T>(lower + at, at < walk.end);
      fetched[i] = x.fetch(a, at);
    }
    prefetch(step + a.ahead_bytes);
  };
  fetch(walk.first);
  element.fetch(a);
  x.prepare(a, walk);

  float4 accumulators{};
#pragma unroll 1
  for (int step = walk.first;;) {
#pragma unroll
    for (int i = 0; i < loads_per_step; ++i) {
      const Vector<T> b = x.fragment(a, fetched[i], step + i * load_bytes);
#pragma unroll
      for (int w = 0; w < 4; w += 2) {
        const uint32_t weights[] = {uppers[i].words[w], lowers[i].words[w], uppers[i].words[w + 1],
                                    lowers[i].words[w + 1]};
        mma<T>(accumulators, weights, b.words[w], b.words[w + 1]);
      }
    }
    step += walk.stride;
    if (step - lane % 4 * vector_bytes >= walk.end) break;
    fetch(step);
  }
  element.finish(a, accumulators);
}

}  // namespace barecuda::frame
