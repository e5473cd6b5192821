// A linear layer on a few rows, in one launch that streams the weights once.
//
// A CTA takes tiles of 16 rows of the weights, and its warps take turns along k. Both factors go from memory
// straight into `mma.sync` fragments, 16 bytes to a lane. That permutes k, but alike in both of them. In a
// gated layer the lower 8 rows of a tile come from the second half of the weights.
#pragma once

#include <barecuda/device/mma.cuh>

#include "../frame/activation.cuh"
#include "fused_norm.cuh"

namespace barecuda::frame {

/// Four lanes share a row, so one load of a warp covers this much of it.
inline constexpr int load_bytes = 4 * vector_bytes;
inline constexpr int loads_per_step = step_bytes / load_bytes;

/// A place in a CTA's walk: along k through one of its tiles, then through the next.
struct Cursor {
  int tile = blockIdx.x;
  int step = 0;

  /// Where this warp's part of the step starts in a row.
  BARECUDA_DEVICE int offset() const { return (step * (blockDim.x / warp_size) + warp_index()) * step_bytes; }

  /// Row `row` of the tile. Rows past the edge repeat the last one.
  BARECUDA_DEVICE const char* weight_row(const FewRowsArguments& a, int row) const {
    constexpr int half = tile_weight_rows / 2;
    const int column = a.gated ? tile * half + row % half : tile * tile_weight_rows + row;
    const int64_t first = a.gated && row >= half ? a.columns : 0;
    return a.weights + (first + min(column, a.columns - 1)) * a.weight_stride;
  }

  BARECUDA_DEVICE void advance(const FewRowsArguments& a) {
    if (++step < a.tile_steps) return;
    step = 0;
    tile += gridDim.x;
  }

  /// A warp's step is two lines of each of 16 rows, so one line for each lane.
  BARECUDA_DEVICE void prefetch(const FewRowsArguments& a) const {
    const int line = offset() + lane_index() % 2 * (step_bytes / 2);
    if (line < a.row_bytes) prefetch_to_l2(weight_row(a, lane_index() / 2) + line);
  }
};

/// One element of the output, and what is added to its sum.
class Element {
 public:
  BARECUDA_DEVICE Element(const FewRowsArguments& a, int tile) {
    const int width = a.gated ? tile_weight_rows / 2 : tile_weight_rows;
    column_ = tile * width + tile_column();
    real_ = row() < a.rows && tile_column() < width && column_ < a.columns;
  }

  /// A bias is as cold as the weights, and a miss takes longer than a small layer's sums.
  BARECUDA_DEVICE void prefetch(const FewRowsArguments& a) const {
    if (!real_ || a.bias.data == nullptr) return;
    prefetch_to_l2(bias_at(a, column_));
    if (a.gated) prefetch_to_l2(bias_at(a, int64_t{a.columns} + column_));
  }

  /// Only starts the loads.
  BARECUDA_DEVICE void fetch_addends(const FewRowsArguments& a) {
    if (!real_) return;
    fetch(bias_, a.bias, bias_at(a, column_));
    if (a.gated) fetch(factor_bias_, a.bias, bias_at(a, int64_t{a.columns} + column_));
    fetch(residual_, a.residual, a.residual.row(row()) + column_ * a.residual.step);
  }

  /// Adds up the warps' accumulators in a fixed order, and stores the result.
  BARECUDA_DEVICE void finish(const FewRowsArguments& a, const float4 (*accumulators)[warp_size]) const {
    if (!real_) return;
    float upper = 0, lower = 0;
#pragma unroll 1
    for (int first = 0; first < blockDim.x / warp_size; first += few_rows_least_warps) {
#pragma unroll
      for (int i = 0; i < few_rows_least_warps; ++i) {
        const float* sums = &accumulators[first + i][tile_column() % 8 * 4 + row() / 2].x + row() % 2;
        upper += sums[0];
        lower += sums[2];
      }
    }
    Values<1> value{(tile_column() < 8 ? upper : lower) + widen(bias_, a.bias)};
    activate(value, a.activation, a.negative_slope);
    if (a.gated) value[0] *= lower + widen(factor_bias_, a.bias);
    store_as(a.out.type, a.out.row(row()) + column_ * a.out.step, value[0] + widen(residual_, a.residual));
  }

 private:
  BARECUDA_DEVICE static int row() { return threadIdx.x / tile_weight_rows; }
  BARECUDA_DEVICE static int tile_column() { return threadIdx.x % tile_weight_rows; }
  BARECUDA_DEVICE static const char* bias_at(const FewRowsArguments& a, int64_t column) {
    return a.bias.data + column * a.bias.step;
  }
  BARECUDA_DEVICE static void fetch(uint32_t& to, const Rows& operand, const char* from) {
    load_single_if<2>(to, from, operand.data != nullptr && has_16_bits(operand.type));
    load_single_if<4>(to, from, operand.data != nullptr && !has_16_bits(operand.type));
  }
  BARECUDA_DEVICE static float widen(uint32_t bits, const Rows& operand) {
    return Singles<1>::Fetched{{bits}, operand.type}.values()[0];
  }

  int column_;
  bool real_;
  uint32_t bias_ = 0, factor_bias_ = 0, residual_ = 0;
};

template <Number16 T>
BARECUDA_DEVICE void linear_few_rows(const FewRowsArguments& a) {
  extern __shared__ __align__(16) char normalized[];
  __shared__ float4 sums[2][few_rows_most_warps][warp_size];
  const int row = lane_index() / 4;
  const int lane_offset = lane_index() % 4 * vector_bytes;
  const int x_end = row < a.rows ? a.row_bytes : 0;
  const char* x =
      a.norm.given ? normalized + row * normalized_row_bytes(a.row_bytes) : a.x.row(min(row, a.rows - 1));

  // The kernel before may have written the weights, so until it ends they can only be brought to L2.
  Cursor next;
  next.prefetch(a);
  prefetch_norm(a.norm, a.row_bytes);
  Element element(a, next.tile);
  element.prefetch(a);
  const char* upper_row = next.weight_row(a, row);
  const char* lower_row = next.weight_row(a, row + 8);
  wait_for_earlier_kernels(upper_row, lower_row, x);

  Vector<T> upper[loads_per_step], lower[loads_per_step];
  const auto fetch_weights = [&] {
    const int at = next.offset() + lane_offset;
#pragma unroll
    for (int i = 0; i < loads_per_step; ++i) {
      upper[i] = vector_if<T, Caching::streaming>(upper_row + at + i * load_bytes,
                                                  at + i * load_bytes < a.row_bytes);
      lower[i] = vector_if<T, Caching::streaming>(lower_row + at + i * load_bytes,
                                                  at + i * load_bytes < a.row_bytes);
    }
    // L2 is kept one step ahead, and past the last step the next kernel's prefetch takes over. A longer lead
    // only queues more weights in front of the loads of x.
    Cursor after = next;
    after.advance(a);
    after.tile < a.tiles ? after.prefetch(a) : let_next_kernel_start();
  };
  const auto start = [&] {
    fetch_weights();
    element.fetch_addends(a);
  };
  a.norm.given ? normalize_rows<T>(a.norm, a.x, a.rows, a.row_bytes, normalized, start) : start();

  float4 accumulators{};
#pragma unroll 1
  for (int turn = 0;;) {
    Vector<T> b[loads_per_step]{};
#pragma unroll
    for (int i = 0, at = next.offset() + lane_offset; i < loads_per_step; ++i, at += load_bytes) {
      asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.v4.u32 {%0, %1, %2, %3}, [%4]; }"
                   : "+r"(b[i].words[0]), "+r"(b[i].words[1]), "+r"(b[i].words[2]), "+r"(b[i].words[3])
                   : "l"(x + at), "r"(int{at < x_end})
                   : "memory");
    }
#pragma unroll
    for (int i = 0; i < loads_per_step; ++i) {
#pragma unroll
      for (int w = 0; w < 4; w += 2) {
        const uint32_t weights[] = {upper[i].words[w], lower[i].words[w], upper[i].words[w + 1],
                                    lower[i].words[w + 1]};
        mma<T>(accumulators, weights, b[i].words[w], b[i].words[w + 1]);
      }
    }
    next.advance(a);
    if (next.step == 0) {
      upper_row = next.weight_row(a, row);
      lower_row = next.weight_row(a, row + 8);
    }
    if (next.tile < a.tiles) fetch_weights();
    if (next.step != 0) continue;

    // Tiles alternate between two buffers, so one barrier is enough for each.
    sums[turn][warp_index()][lane_index()] = accumulators;
    __syncthreads();
    element.finish(a, sums[turn]);
    if (next.tile >= a.tiles) return;
    element = Element(a, next.tile);
    element.fetch_addends(a);
    accumulators = {};
    turn ^= 1;
  }
}

}  // namespace barecuda::frame
