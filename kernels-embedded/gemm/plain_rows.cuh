// The epilogue of the commonest case, for which `is_plain` holds.
#pragma once

#include "epilogue.cuh"

namespace barecuda::gemm {

/// How many threads stand side by side along a row of a tile, each with four columns.
template <int Columns>
inline constexpr int row_threads_of =
    (Columns & -Columns) / 4 < warp_size ? (Columns & -Columns) / 4 : warp_size;

/// One thread's share of rows `begin` to `end` of a tile, which it finishes `Group` rows at a time.
///
/// A small product ends with one warp on each scheduler, so every instruction and load here adds its whole
/// latency to the kernel's. The constructor therefore works out the addresses, and loads the first addends.
template <Scalar Type, int Columns, int Group>
class PlainRows {
 public:
  BARECUDA_DEVICE PlainRows(const Problem& p, const Assignment& work, int begin, int end, int threads)
      : e_(p.epilogue),
        row_step_(threads / row_threads),
        first_(begin + threadIdx.x / row_threads),
        end_(end),
        column_(threadIdx.x % row_threads * 4),
        columns_(min(Columns, p.n - work.column)),
        pitch_(row_step_ * e_.at.row_stride),
        origin_(e_.at.batch.offset(work.batch) + (work.row + first_) * e_.at.row_stride + work.column +
                column_),
        bias_origin_(work.batch.inner * e_.bias_group_stride + work.column + column_) {
    start_columns();
  }

  /// `totals(sums, top, step, column)` reads the sums of a group.
  template <class Totals>
  BARECUDA_DEVICE void write(const Totals& totals) {
    const float floor = e_.activation == Function::relu ? 0 : -INFINITY;
#pragma unroll 1
    while (first_ < end_ && column_ < columns_) {
      const float4 bias{widen_one<Type>(bias_[0]), widen_one<Type>(bias_[1]), widen_one<Type>(bias_[2]),
                        widen_one<Type>(bias_[3])};
      int64_t index = origin_;
#pragma unroll 1
      for (int top = first_;;) {
        float4 sums[Group];
        totals(sums, top, row_step_, column_);
#pragma unroll
        for (int i = 0; i < Group; ++i, top += row_step_, index += pitch_) {
          const float4 v = scale_add(e_.alpha, sums[i], scale_add(e_.beta, widen_quad<Type>(c_[i]), bias));
          frame::store_if(top < end_, element_at<Type>(e_.d, index),
                          narrow_quad<Type>({at_least(v.x, floor), at_least(v.y, floor), at_least(v.z, floor),
                                             at_least(v.w, floor)}));
        }
        if (top >= end_) break;
        fetch_c(top, index);
      }
      if (4 * row_threads == Columns) return;
      column_ += 4 * row_threads;
      origin_ += 4 * row_threads;
      bias_origin_ += 4 * row_threads;
      start_columns();
    }
  }

 private:
  static constexpr int row_threads = row_threads_of<Columns>;

  BARECUDA_DEVICE void start_columns() {
    if (first_ >= end_ || column_ >= columns_) return;
    if (e_.bias != nullptr) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        bias_[i] = load_global<Bits<bytes_of(Type)>>(element_at<Type>(e_.bias, bias_origin_ + i));
    }
    fetch_c(first_, origin_);
  }

  BARECUDA_DEVICE void fetch_c(int top, int64_t index) {
    if (e_.c == nullptr) return;
#pragma unroll
    for (int i = 0; i < Group; ++i)
      frame::load_if(c_[i], element_at<Type>(e_.c, index + i * pitch_), top + i * row_step_ < end_);
  }

  const Epilogue& e_;
  int row_step_;
  int first_;
  int end_;
  int column_;
  int columns_;
  int64_t pitch_;
  int64_t origin_;
  int64_t bias_origin_;
  // These stay as they were loaded, since widening them would wait for them.
  uint32_t bias_[4]{};
  Bits<4 * bytes_of(Type)> c_[Group]{};
};

}  // namespace barecuda::gemm
