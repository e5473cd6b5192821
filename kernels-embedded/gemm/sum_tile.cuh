// Finishing a tile through shared memory, and the sum over a split k.
#pragma once

#include "epilogue.cuh"

#if __CUDA_ARCH__ >= 900
#include <barecuda/device/cluster.cuh>
#include <barecuda/device/tma.cuh>
#endif

namespace barecuda::gemm {

/// A tile of FP32 sums in shared memory. Passing through it frees the epilogue from the register layout of
/// the main loop, and lets the blocks of a cluster exchange their sums. A thread finishes `kGroup` rows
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
    named_barrier_sync<1>(threads);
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
#if __CUDA_ARCH__ >= 900
    const Rows mine = exchange(p, work, rows, threads);
#else
    const Rows mine{0, min(rows, p.m - work.row)};
    named_barrier_sync<1>(threads);
    if (p.schedule.splits.value > 1) return write_partial_sums(p, work, mine.end, threads);
#endif
    if (is_plain(p.epilogue)) {
      write_plain_rows<kType>(p, work, mine, threads);
    } else {
      write_rows<kType>(p, work, mine, threads);
    }
#if __CUDA_ARCH__ >= 900
    if (mine.splits == 1) return;
    // A block must live until its sums have arrived, which only their receivers know.
    Mbarrier{mine.arrival}.wait(0);
    cluster_sync_relaxed();
#endif
  }

 private:
  static constexpr int kQuads = kColumns / 4;
  static constexpr int kQuadLanes = (kQuads & -kQuads) < warp_size ? (kQuads & -kQuads) : warp_size;
  static constexpr int kRowBytes = sum_tile_bytes(1, kColumns);

  /// The rows that this block finishes, and the other blocks' sums for them.
  struct Rows {
    int begin;
    int end;
    int splits = 1;
    int split = 0;
    uint32_t arrival = 0;  ///< A barrier. The sums follow it, in the order of their senders.
    int share_bytes = 0;

    [[nodiscard]] BARECUDA_DEVICE uint32_t inbox(int sender, int receiver) const {
      return arrival + kVectorBytes + (sender - (sender > receiver)) * share_bytes;
    }
  };

  BARECUDA_DEVICE float* at(int row, int column) const {
    return sums_ + row * (kColumns + kSumPadding) + column;
  }

  BARECUDA_DEVICE static bool is_plain(const Epilogue& e) {
    return e.access == Access::vectors && e.activation <= Function::relu && e.image_rows.value == INT32_MAX &&
           !e.widens;
  }

#if __CUDA_ARCH__ >= 900
  /// Deals the rows out to the blocks that split k, and starts sending each its share. TMA does
  /// it in one trip, where loads from the other blocks would take many.
  BARECUDA_DEVICE Rows exchange(const Problem& p, const Assignment& work, int tile_rows, int threads) const {
    const int rows = min(tile_rows, p.m - work.row);
    const int splits = p.schedule.splits.value;
    if (splits > 1) fence_async_proxy();
    named_barrier_sync<1>(threads);
    if (splits == 1) return {0, rows};
    const int share = p.schedule.splits.divide(rows + splits - 1).quotient;
    const auto bytes_for = [&](int block) { return max(0, min(share, rows - block * share)) * kRowBytes; };
    const Rows mine{.begin = work.split * share,
                    .end = min(rows, (work.split + 1) * share),
                    .splits = splits,
                    .split = work.split,
                    .arrival = shared_address(at(tile_rows, 0)),
                    .share_bytes = share * kRowBytes};
    const Mbarrier arrival{mine.arrival};
    if (threadIdx.x == 0) {
      arrival.init(1);
      arrival.arrive_expecting((splits - 1) * bytes_for(work.split));
      fence_mbarrier_init();
    }
    cluster_sync_relaxed();
    // Each block starts with its neighbour, so that no receiver has all the senders at once.
    const int peer = p.schedule.splits.divide(work.split + 1 + threadIdx.x).remainder;
    if (threadIdx.x < splits - 1 && bytes_for(peer) != 0) {
      send_to_block(peer, mine.inbox(work.split, peer), arrival, shared_address(at(peer * share, 0)),
                    bytes_for(peer));
    }
    __syncwarp();
    return mine;
  }
#endif

  /// The totals of `kCount` rows, `step` apart. Those past the end repeat the last.
  template <int kCount>
  BARECUDA_DEVICE void totals(float4 (&sums)[kCount], const Rows& rows, int top, int step, int column) const {
    const auto own = [&](int i) { return at(min(top + i * step, rows.end - 1), column); };
#if __CUDA_ARCH__ >= 900
    if (rows.splits > 1) {
      Mbarrier{rows.arrival}.wait(0);
#pragma unroll
      for (float4& sum : sums) sum = {};
#pragma unroll 2
      for (int sender = 0; sender < rows.splits; ++sender) {
        const uint32_t shift =
            sender == rows.split ? 0 : rows.inbox(sender, rows.split) - shared_address(at(rows.begin, 0));
#pragma unroll
        for (int i = 0; i < kCount; ++i) sums[i] = sums[i] + load_shared(shared_address(own(i)) + shift);
      }
      return;
    }
#endif
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] = *reinterpret_cast<const float4*>(own(i));
  }

  template <Scalar kType>
  BARECUDA_DEVICE void write_rows(const Problem& p, const Assignment& work, Rows rows, int threads) const {
    const int thread = threadIdx.x;
    const bool across = p.epilogue.access == Access::across_rows;
    const int first_row = rows.begin + (across ? thread % warp_size : thread / kQuadLanes);
    const int row_step = across ? warp_size : threads / kQuadLanes;
    const int first_quad = across ? thread / warp_size : thread % kQuadLanes;
    const int quad_step = across ? threads / warp_size : kQuadLanes;
    const int columns = min(kColumns, p.n - work.column);
    if (first_row >= rows.end) return;
#pragma unroll 1
    for (int column = 4 * first_quad; column < columns; column += 4 * quad_step) {
      const QuadWriter<kType> writer(p, work.batch, work.column + column);
#pragma unroll 1
      for (int row = first_row; row < rows.end; row += row_step) {
        const float4 c = writer.read(work.row + row);
        float4 sum[1];
        totals(sum, rows, row, 0, column);
        writer.write(work.row + row, sum[0], c);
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
        totals(sums, rows, top, row_step, column);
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
                   *reinterpret_cast<const float4*>(at(row, column)));
    }
  }

  float* sums_;
};

}  // namespace barecuda::gemm
