// The general epilogue: any layout, alignment and activation, and the sum over a split k.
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
    const float4 value = activate(e_.activation, scale_add(e_.alpha, sums, scale_add(e_.beta, c, bias_)));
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

/// A tile of FP32 sums in shared memory. Passing through it frees the epilogue from the register layout of
/// the main loop, and lets the blocks of a cluster read each other's sums. A thread finishes `kGroup` rows
/// at a time.
template <int kColumns, int kGroup = 2>
class SumTile {
 public:
  BARECUDA_DEVICE explicit SumTile(char* shared) : sums_(reinterpret_cast<float*>(shared)) {}

  template <class Vector>
  BARECUDA_DEVICE void put(int row, int column, Vector value) const {
    *reinterpret_cast<Vector*>(at(row, column)) = value;
  }

  /// Adds to the first `rows` rows the tiles that follow them. There are 2 or 4 `layers` in all.
  BARECUDA_DEVICE void fold(int rows, int layers, int threads) const {
    sync_threads(threads);
#pragma unroll 2
    for (int i = threadIdx.x; i < rows * kQuads; i += threads) {
      const auto layer = [&](int index) {
        return reinterpret_cast<float4*>(at(index * rows + i / kQuads, i % kQuads * 4));
      };
      const float4 pair = *layer(0) + *layer(1);
      *layer(0) = layers == 2 ? pair : pair + (*layer(2) + *layer(3));
    }
  }

  /// Called by the first `threads` threads of every block that shares the tile, after their last `put`.
  template <Scalar kType>
  BARECUDA_DEVICE void finish(const Problem& p, const Assignment& work, int rows, int threads) const {
    rows = min(rows, p.m - work.row);
    const Divisor& splits = p.schedule.splits;
    sync_threads(threads);
#if __CUDA_ARCH__ >= 900
    const int share = splits.divide(max(rows, 0) + splits.value - 1).quotient;
    const Rows mine{work.split * share, min(rows, (work.split + 1) * share), splits.value};
    if (splits.value > 1) sync_cluster();
#else
    if (splits.value > 1) return write_partial_sums(p, work, rows, threads);
    const Rows mine{0, rows, 1};
#endif
    if (is_plain(p.epilogue)) {
      write_plain_rows<kType>(p, work, mine, threads);
    } else {
      write_rows<kType>(p, work, mine, threads);
    }
#if __CUDA_ARCH__ >= 900
    if (splits.value > 1) meet_cluster();
#endif
  }

 private:
  static constexpr int kQuads = kColumns / 4;
  static constexpr int kQuadLanes = (kQuads & -kQuads) < kWarpSize ? (kQuads & -kQuads) : kWarpSize;

  /// The rows that this block finishes, and how many blocks hold sums for them.
  struct Rows {
    int begin;
    int end;
    int splits;
  };

  BARECUDA_DEVICE float* at(int row, int column) const {
    return sums_ + row * (kColumns + kSumPadding) + column;
  }

  BARECUDA_DEVICE static bool is_plain(const Epilogue& e) {
    return e.access == Access::vectors && e.activation <= Function::relu && e.image_rows.value == INT32_MAX &&
           !e.widens;
  }

  BARECUDA_DEVICE float4 total(int row, int column, [[maybe_unused]] int splits) const {
#if __CUDA_ARCH__ >= 900
    if (splits > 1) {
      const uint32_t address = shared_address(at(row, column));
      float4 sum{};
#pragma unroll 1
      for (int first = 0; first < splits; first += 4) {
        float4 parts[4];
#pragma unroll
        for (int i = 0; i < 4; ++i)
          parts[i] = first + i < splits ? load_from_block(address, first + i) : float4{};
        sum = sum + parts[0] + parts[1] + parts[2] + parts[3];
      }
      return sum;
    }
#endif
    return *reinterpret_cast<const float4*>(at(row, column));
  }

  /// The same for a group of rows, `step` apart.
  BARECUDA_DEVICE void totals(float4 (&sums)[kGroup], Rows rows, int step, int column) const {
#if __CUDA_ARCH__ >= 900
    if (rows.splits > 1) {
#pragma unroll
      for (float4& sum : sums) sum = {};
#pragma unroll 1
      for (int first = 0; first < rows.splits; first += 4) {
        float4 parts[kGroup][4];
#pragma unroll
        for (int i = 0; i < 4 * kGroup; ++i) {
          const int row = rows.begin + i / 4 * step;
          const bool real = row < rows.end && first + i % 4 < rows.splits;
          parts[i / 4][i % 4] =
              real ? load_from_block(shared_address(at(row, column)), first + i % 4) : float4{};
        }
#pragma unroll
        for (int i = 0; i < 4 * kGroup; ++i) sums[i / 4] = sums[i / 4] + parts[i / 4][i % 4];
      }
      return;
    }
#endif
#pragma unroll
    for (int i = 0; i < kGroup; ++i) sums[i] = total(min(rows.begin + i * step, rows.end - 1), column, 1);
  }

  template <Scalar kType>
  BARECUDA_DEVICE void write_rows(const Problem& p, const Assignment& work, Rows rows, int threads) const {
    const int thread = threadIdx.x;
    const bool across = p.epilogue.access == Access::across_rows;
    const int first_row = rows.begin + (across ? thread % kWarpSize : thread / kQuadLanes);
    const int row_step = across ? kWarpSize : threads / kQuadLanes;
    const int first_quad = across ? thread / kWarpSize : thread % kQuadLanes;
    const int quad_step = across ? threads / kWarpSize : kQuadLanes;
    const int columns = min(kColumns, p.n - work.column);
    if (first_row >= rows.end) return;
#pragma unroll 1
    for (int column = 4 * first_quad; column < columns; column += 4 * quad_step) {
      const QuadWriter<kType> writer(p, work.batch, work.column + column);
#pragma unroll 1
      for (int row = first_row; row < rows.end; row += row_step) {
        const float4 c = writer.read(work.row + row);
        writer.write(work.row + row, total(row, column, rows.splits), c);
      }
    }
  }

  /// The commonest case, at a quarter of the instructions and with the loads of several rows in flight.
  template <Scalar kType>
  BARECUDA_DEVICE void write_plain_rows(const Problem& p, const Assignment& work, Rows rows,
                                        int threads) const {
    const Epilogue& e = p.epilogue;
    const int row_step = threads / kQuadLanes;
    const int columns = min(kColumns, p.n - work.column);
    const float floor = e.activation == Function::relu ? 0 : -INFINITY;
#pragma unroll 1
    for (int column = threadIdx.x % kQuadLanes * 4; column < columns; column += 4 * kQuadLanes) {
      const int64_t first = work.column + column;
      float4 bias{};
      if (e.bias != nullptr) {
        bias = load_quad<kType>(element_at<kType>(e.bias, work.batch.inner * e.bias_group_stride + first), 1,
                                4, false);
      }
      const int64_t origin = e.at.batch.offset(work.batch) + work.row * e.at.row_stride + first;
#pragma unroll 1
      for (int top = rows.begin + threadIdx.x / kQuadLanes; top < rows.end; top += kGroup * row_step) {
        int64_t index[kGroup];
        float4 c[kGroup];
        float4 sums[kGroup];
#pragma unroll
        for (int i = 0; i < kGroup; ++i) {
          index[i] = origin + (top + i * row_step) * e.at.row_stride;
          c[i] = e.c != nullptr && top + i * row_step < rows.end
                     ? load_quad<kType>(element_at<kType>(e.c, index[i]), 1, 4, true)
                     : float4{};
        }
        totals(sums, {top, rows.end, rows.splits}, row_step, column);
#pragma unroll
        for (int i = 0; i < kGroup; ++i) {
          const float4 v = scale_add(e.alpha, sums[i], scale_add(e.beta, c[i], bias));
          if (top + i * row_step >= rows.end) continue;
          store_quad<kType>(
              element_at<kType>(e.d, index[i]), 1, 4, true,
              {at_least(v.x, floor), at_least(v.y, floor), at_least(v.z, floor), at_least(v.w, floor)});
        }
      }
    }
  }

  /// Without clusters, the sums of a split go to FP32 memory at D, and `reduce` finishes them.
  BARECUDA_DEVICE void write_partial_sums(const Problem& p, const Assignment& work, int rows,
                                          int threads) const {
    const Placement& d = p.epilogue.at;
    const int64_t first = work.split * p.schedule.partial_stride + d.batch.offset(work.batch) + work.column;
#pragma unroll 1
    for (int i = threadIdx.x; i < rows * kQuads; i += threads) {
      const int row = i / kQuads;
      const int column = i % kQuads * 4;
      if (work.column + column >= p.n) continue;
      store_global(element_at<Scalar::f32>(p.epilogue.d, first + (work.row + row) * d.row_stride + column),
                   total(row, column, 1));
    }
  }

  float* sums_;
};

}  // namespace barecuda::gemm
