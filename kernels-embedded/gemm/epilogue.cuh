// The general epilogue: any layout, alignment and activation.
#pragma once

#include "numbers.cuh"

namespace barecuda::gemm {

/// Finishes four neighbouring columns of D, a row at a time. `kType` is the type of the operands.
template <Scalar kType>
class QuadWriter {
 public:
  BARECUDA_DEVICE QuadWriter(const Problem& p, Batch batch, int column)
      : e_(p.epilogue),
        count_(p.n - column),
        first_(e_.at.batch.offset(batch) + column * e_.at.column_stride) {
    if (e_.bias != nullptr) bias_ = load(e_.bias, batch.inner * e_.bias_group_stride + column, 1, false);
  }

  /// The row's part of C, for `write`. Asking early hides its latency.
  BARECUDA_DEVICE float4 read(int row) const {
    if (e_.c == nullptr) return {};
    return load(e_.c, index_of(row), e_.at.column_stride, is_vector());
  }

  BARECUDA_DEVICE void write(int row, float4 sums, float4 c) const {
    const float4 total = scale_add(e_.alpha, sums, scale_add(e_.beta, c, bias_));
    float values[] = {total.x, total.y, total.z, total.w};
    activate<kType, 4>(e_, values);
    const float4 value{values[0], values[1], values[2], values[3]};
    const int64_t index = index_of(row);
    const int64_t stride = e_.at.column_stride;
    if (widens()) {
      store_quad<Scalar::f32>(element_at<Scalar::f32>(e_.d, index), stride, count_, is_vector(), value);
    } else {
      store_quad<kType>(element_at<kType>(e_.d, index), stride, count_, is_vector(), value);
    }
  }

 private:
  BARECUDA_DEVICE bool widens() const { return kType != Scalar::f32 && e_.widens; }
  BARECUDA_DEVICE int64_t index_of(int row) const {
    return first_ + e_.at.row_offset(e_.image_rows.divide(row));
  }
  BARECUDA_DEVICE bool is_vector() const { return e_.access == Access::vectors; }

  BARECUDA_DEVICE float4 load(const void* data, int64_t index, int64_t stride, bool vector) const {
    if (widens()) return load_quad<Scalar::f32>(element_at<Scalar::f32>(data, index), stride, count_, vector);
    return load_quad<kType>(element_at<kType>(data, index), stride, count_, vector);
  }

  const Epilogue& e_;
  int count_;
  int64_t first_;
  float4 bias_{};
};

/// One block's share of the work.
struct Assignment {
  Batch batch;
  int row;
  int column;
  int split;
  int first_block;
  int blocks;
};

BARECUDA_DEVICE Assignment assign(const Schedule& schedule, Tile tile, int rows, int columns, int split) {
  const int first = split * schedule.split_blocks;
  return {tile.batch, tile.row * rows, tile.column * columns,
          split,      first,           min(schedule.split_blocks, schedule.k_blocks - first)};
}

/// Starts the bias and C of a tile on their way from memory, long before they are needed.
template <Scalar kType, int kColumns>
BARECUDA_DEVICE void prefetch_addends(const Problem& p, const Assignment& work, int rows, int threads) {
  constexpr int kLine = 128 / bytes_of(kType);
  constexpr int kLines = (kColumns + kLine - 1) / kLine;
  const Epilogue& e = p.epilogue;
  const int thread = threadIdx.x;
  if (kType != Scalar::f32 && e.widens) return;
  if (e.bias != nullptr && thread < kLines && work.column + thread * kLine < p.n) {
    prefetch_to_l2(
        element_at<kType>(e.bias, work.batch.inner * e.bias_group_stride + work.column + thread * kLine));
  }
  if (e.c == nullptr || e.access != Access::vectors || work.split != 0) return;
#pragma unroll 1
  for (int i = thread; i < rows * kLines; i += threads) {
    const int row = work.row + i / kLines;
    const int column = work.column + i % kLines * kLine;
    if (row >= p.m || column >= p.n) continue;
    prefetch_to_l2(element_at<kType>(
        e.c, e.at.batch.offset(work.batch) + e.at.row_offset(e.image_rows.divide(row)) + column));
  }
}

}  // namespace barecuda::gemm
