// The general epilogue: any layout, alignment and activation.
#pragma once

#include "numbers.cuh"

namespace barecuda::gemm {

/// Finishes four neighbouring columns of D, a row at a time. `Type` is the type of the operands.
template <Scalar Type>
class QuadWriter {
 public:
  /// One that is not `real` reads nothing, and must not be used.
  BARECUDA_DEVICE QuadWriter(const Problem& p, Batch batch, int column, bool real = true)
      : e_(p.epilogue),
        count_(p.n - column),
        first_(e_.at.batch.offset(batch) + column * e_.at.column_stride) {
    if (real && e_.bias != nullptr)
      bias_ = load(e_.bias, batch.inner * e_.bias_group_stride + column, 1, false);
  }

  /// The row's part of C, for `write`. Asking early hides its latency.
  BARECUDA_DEVICE float4 read(int row) const {
    if (e_.c == nullptr) return {};
    return load(e_.c, index_of(row), e_.at.column_stride, is_vector());
  }

  BARECUDA_DEVICE void write(int row, float4 sums, float4 c) const {
    const float4 total = scale_add(e_.alpha, sums, scale_add(e_.beta, c, bias_));
    float values[] = {total.x, total.y, total.z, total.w};
    activate<Type, 4>(e_, values);
    const float4 value{values[0], values[1], values[2], values[3]};
    const int64_t index = index_of(row);
    const int64_t stride = e_.at.column_stride;
    if (widens()) {
      store_quad<Scalar::f32>(element_at<Scalar::f32>(e_.d, index), stride, count_, is_vector(), value);
    } else {
      store_quad<Type>(element_at<Type>(e_.d, index), stride, count_, is_vector(), value);
    }
  }

 private:
  BARECUDA_DEVICE bool widens() const { return Type != Scalar::f32 && e_.widens; }
  BARECUDA_DEVICE int64_t index_of(int row) const {
    return first_ + e_.at.row_offset(e_.image_rows.divide(row));
  }
  BARECUDA_DEVICE bool is_vector() const { return e_.access == Access::vectors; }

  BARECUDA_DEVICE float4 load(const void* data, int64_t index, int64_t stride, bool vector) const {
    if (widens()) return load_quad<Scalar::f32>(element_at<Scalar::f32>(data, index), stride, count_, vector);
    return load_quad<Type>(element_at<Type>(data, index), stride, count_, vector);
  }

  const Epilogue& e_;
  int count_;
  int64_t first_;
  float4 bias_{};
};

/// The commonest case, for which each kernel has a shorter way.
BARECUDA_DEVICE bool is_plain(const Epilogue& e) {
  return e.access == Access::vectors && e.activation <= Function::relu && e.image_rows.value == INT32_MAX &&
         !e.widens;
}

/// A segment, placed in D.
struct Assignment {
  Batch batch;
  int row;
  int column;
  int split;
  int first_block;
  int blocks;
  int slot;
};

BARECUDA_DEVICE Assignment assign(Segment segment, Tile tile, int rows, int columns, int split = 0) {
  return {tile.batch,          tile.row * rows, tile.column * columns, split,
          segment.first_block, segment.blocks,  segment.slot};
}

/// For the kernels whose CTAs take one unit each: a tile, their split of one, or a share.
template <class Body>
BARECUDA_DEVICE void for_each_segment(const Schedule& schedule, int rows, int columns, const Body& body) {
  const Division cta = schedule.splits.divide(blockIdx.x);
#pragma unroll 1
  for (bool second = false;; second = true) {
    const Segment segment = schedule.segment(cta.quotient, second, cta.remainder);
    body(assign(segment, schedule.tile(segment.tile), rows, columns, cta.remainder));
    if (!segment.continues) return;
    __syncthreads();
  }
}

/// Where a row of the segment's partial sums starts. Only the rows that lie inside D have a place.
template <int Columns>
BARECUDA_DEVICE float* partial_row(const Problem& p, const Assignment& work, int row) {
  return p.partials + (work.slot * p.schedule.sharing.slot_rows + row) * Columns;
}

/// Starts the bias and C of a tile on their way from memory, long before they are needed.
template <Scalar Type, int Columns>
BARECUDA_DEVICE void prefetch_addends(const Problem& p, const Assignment& work, int rows, int threads) {
  constexpr int line_elements = 128 / bytes_of(Type);
  constexpr int row_lines = (Columns + line_elements - 1) / line_elements;
  const Epilogue& e = p.epilogue;
  const int thread = threadIdx.x;
  if ((Type != Scalar::f32 && e.widens) || work.slot >= 0) return;
  if (e.bias != nullptr && thread < row_lines && work.column + thread * line_elements < p.n) {
    prefetch_to_l2(element_at<Type>(
        e.bias, work.batch.inner * e.bias_group_stride + work.column + thread * line_elements));
  }
  if (e.c == nullptr || e.access != Access::vectors || work.split != 0) return;
#pragma unroll 1
  for (int i = thread; i < rows * row_lines; i += threads) {
    const int row = work.row + i / row_lines;
    const int column = work.column + i % row_lines * line_elements;
    if (row >= p.m || column >= p.n) continue;
    prefetch_to_l2(element_at<Type>(
        e.c, e.at.batch.offset(work.batch) + e.at.row_offset(e.image_rows.divide(row)) + column));
  }
}

}  // namespace barecuda::gemm
