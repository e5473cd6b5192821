// Finishing a tile through shared memory, and the sum over a split k.
#pragma once

#include "epilogue.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include <barecuda/device/cluster.cuh>
#include <barecuda/device/tma.cuh>
#endif

namespace barecuda::gemm {

/// A tile of FP32 sums in shared memory. Passing through it frees the epilogue from the register layout of
/// the main loop, and lets the blocks of a cluster exchange their sums. A thread finishes `Group` rows
/// at a time.
template <int Columns, int Group = 2>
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
    for (int i = threadIdx.x; i < rows * row_quads; i += threads) {
      const auto layer = [&](int index) {
        return reinterpret_cast<float4*>(at(index * rows + i / row_quads, i % row_quads * 4));
      };
      const float4 pair = *layer(0) + *layer(1);
      *layer(0) = layers == 2 ? pair : pair + (*layer(2) + *layer(3));
    }
  }

  /// Called by the first `threads` threads of every block that shares the tile, after their last `put`.
  template <Scalar Type>
  BARECUDA_DEVICE void finish(const Problem& p, const Assignment& work, int rows, int threads) const {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const Share mine = exchange(p, work, rows, threads);
#else
    const Share mine{0, min(rows, p.m - work.row)};
    named_barrier_sync<1>(threads);
#endif
    if (work.slot >= 0) return write_partial_sums(p, work, mine.end, threads);
    if (is_plain(p.epilogue)) {
      write_plain_rows<Type>(p, work, mine, threads);
    } else {
      write_rows<Type>(p, work, mine, threads);
    }
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (mine.splits == 1) return;
    // A block must live until its sums have arrived, which only their receivers know.
    Mbarrier{mine.arrival}.wait(0);
    cluster_sync_relaxed();
#endif
  }

 private:
  static constexpr int row_quads = Columns / 4;
  static constexpr int row_threads =
      (row_quads & -row_quads) < warp_size ? (row_quads & -row_quads) : warp_size;
  static constexpr int row_bytes = sum_tile_bytes(1, Columns);

  /// The rows that this block finishes, and the other blocks' sums for them.
  struct Share {
    int begin;
    int end;
    int splits = 1;
    int split = 0;
    uint32_t arrival = 0;  ///< A barrier. The sums follow it, in the order of their senders.
    int share_bytes = 0;

    [[nodiscard]] BARECUDA_DEVICE uint32_t inbox(int sender, int receiver) const {
      return arrival + vector_bytes + (sender - (sender > receiver)) * share_bytes;
    }
  };

  BARECUDA_DEVICE float* at(int row, int column) const {
    return sums_ + row * (Columns + sum_padding) + column;
  }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  /// Deals the rows out to the blocks that split k, and starts sending each its share. TMA does
  /// it in one trip, where loads from the other blocks would take many.
  BARECUDA_DEVICE Share exchange(const Problem& p, const Assignment& work, int tile_rows, int threads) const {
    const int rows = min(tile_rows, p.m - work.row);
    const int splits = p.schedule.splits.value;
    if (splits > 1) fence_async_proxy();
    named_barrier_sync<1>(threads);
    if (splits == 1) return {0, rows};
    const int share = p.schedule.splits.divide(rows + splits - 1).quotient;
    const auto bytes_for = [&](int block) { return max(0, min(share, rows - block * share)) * row_bytes; };
    const Share mine{.begin = work.split * share,
                     .end = min(rows, (work.split + 1) * share),
                     .splits = splits,
                     .split = work.split,
                     .arrival = shared_address(at(tile_rows, 0)),
                     .share_bytes = share * row_bytes};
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

  /// The totals of `Count` rows, `step` apart. Those past the end repeat the last.
  template <int Count>
  BARECUDA_DEVICE void totals(float4 (&sums)[Count], const Share& rows, int top, int step, int column) const {
    const auto own = [&](int i) { return at(min(top + i * step, rows.end - 1), column); };
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (rows.splits > 1) {
      Mbarrier{rows.arrival}.wait(0);
#pragma unroll
      for (float4& sum : sums) sum = {};
#pragma unroll 2
      for (int sender = 0; sender < rows.splits; ++sender) {
        const uint32_t shift =
            sender == rows.split ? 0 : rows.inbox(sender, rows.split) - shared_address(at(rows.begin, 0));
#pragma unroll
        for (int i = 0; i < Count; ++i) sums[i] = sums[i] + load_shared(shared_address(own(i)) + shift);
      }
      return;
    }
#endif
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = *reinterpret_cast<const float4*>(own(i));
  }

  template <Scalar Type>
  BARECUDA_DEVICE void write_rows(const Problem& p, const Assignment& work, Share rows, int threads) const {
    const int thread = threadIdx.x;
    const bool across = p.epilogue.access == Access::across_rows;
    const int first_row = rows.begin + (across ? thread % warp_size : thread / row_threads);
    const int row_step = across ? warp_size : threads / row_threads;
    const int first_quad = across ? thread / warp_size : thread % row_threads;
    const int quad_step = across ? threads / warp_size : row_threads;
    const int columns = min(Columns, p.n - work.column);
    if (first_row >= rows.end) return;
#pragma unroll 1
    for (int column = 4 * first_quad; column < columns; column += 4 * quad_step) {
      const QuadWriter<Type> writer(p, work.batch, work.column + column);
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
  template <Scalar Type>
  BARECUDA_DEVICE void write_plain_rows(const Problem& p, const Assignment& work, Share rows,
                                        int threads) const {
    const Epilogue& e = p.epilogue;
    const int row_step = threads / row_threads;
    const int columns = min(Columns, p.n - work.column);
    const float floor = e.activation == Function::relu ? 0 : -INFINITY;
#pragma unroll 1
    for (int column = threadIdx.x % row_threads * 4; column < columns; column += 4 * row_threads) {
      const int64_t first = work.column + column;
      float4 bias{};
      if (e.bias != nullptr) {
        bias = load_quad<Type>(element_at<Type>(e.bias, work.batch.inner * e.bias_group_stride + first), 1, 4,
                               false);
      }
      const int64_t origin = e.at.batch.offset(work.batch) + work.row * e.at.row_stride + first;
#pragma unroll 1
      for (int top = rows.begin + threadIdx.x / row_threads; top < rows.end; top += Group * row_step) {
        int64_t index[Group];
        float4 c[Group];
        float4 sums[Group];
#pragma unroll
        for (int i = 0; i < Group; ++i) {
          index[i] = origin + (top + i * row_step) * e.at.row_stride;
          c[i] = e.c != nullptr && top + i * row_step < rows.end
                     ? load_quad<Type>(element_at<Type>(e.c, index[i]), 1, 4, true)
                     : float4{};
        }
        totals(sums, rows, top, row_step, column);
#pragma unroll
        for (int i = 0; i < Group; ++i) {
          const float4 v = scale_add(e.alpha, sums[i], scale_add(e.beta, c[i], bias));
          if (top + i * row_step >= rows.end) continue;
          store_quad<Type>(
              element_at<Type>(e.d, index[i]), 1, 4, true,
              {at_least(v.x, floor), at_least(v.y, floor), at_least(v.z, floor), at_least(v.w, floor)});
        }
      }
    }
  }

  BARECUDA_DEVICE void write_partial_sums(const Problem& p, const Assignment& work, int rows,
                                          int threads) const {
    float* slot = partial_row<Columns>(p, work, 0);
#pragma unroll 4
    for (int i = threadIdx.x; i < rows * row_quads; i += threads)
      store_global(slot + 4 * i, *reinterpret_cast<const float4*>(at(i / row_quads, i % row_quads * 4)));
  }

  float* sums_;
};

}  // namespace barecuda::gemm
