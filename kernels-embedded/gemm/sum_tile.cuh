// Finishing a tile through shared memory, and the sum over a split k.
#pragma once

#include "plain_rows.cuh"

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

  /// Adds to the first `Rows` rows the tiles that follow them. There are 2 or 4 `Layers` in all.
  template <int Rows, int Layers, int Threads>
  BARECUDA_DEVICE void fold() const {
    constexpr int row_step = Threads / row_quads;
    const int row = threadIdx.x / row_quads;
    const auto quad = [&](int step, int layer) {
      return reinterpret_cast<float4*>(at(row, threadIdx.x % row_quads * 4) +
                                       (layer * Rows + step * row_step) * (Columns + sum_padding));
    };
    named_barrier_sync<1>(Threads);
    float4 folded[Rows / row_step];
#pragma unroll
    for (int i = 0; i < Rows / row_step; ++i) {
      folded[i] = *quad(i, 0) + *quad(i, 1);
      if constexpr (Layers == 4) folded[i] = folded[i] + (*quad(i, 2) + *quad(i, 3));
    }
#pragma unroll
    for (int i = 0; i < Rows / row_step; ++i) *quad(i, 0) = folded[i];
  }

  /// Called by the first `threads` threads of every block that shares the tile, after their last `put`.
  template <Scalar Type>
  BARECUDA_DEVICE void finish(const Problem& p, const Assignment& work, int rows, int threads) const {
    const Share mine = share_of(p, work, rows);
    exchange(p, work, mine, rows, threads);
    write(p, work, mine, plain_rows_of<Type>(p, work, mine, threads), threads);
  }

  /// The same, but the first addends load while `fill` makes the sums and puts them. That should take a
  /// while, since the fence of a split waits for the loads.
  template <Scalar Type, class Fill>
  BARECUDA_DEVICE void fill_and_finish(const Problem& p, const Assignment& work, int rows, int threads,
                                       const Fill& fill) const {
    const Share mine = share_of(p, work, rows);
    const auto plain_rows = plain_rows_of<Type>(p, work, mine, threads);
    fill();
    exchange(p, work, mine, rows, threads);
    write(p, work, mine, plain_rows, threads);
  }

 private:
  static constexpr int row_quads = Columns / 4;
  static constexpr int row_threads = row_threads_of<Columns>;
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

  /// Deals the rows out to the blocks that split k.
  BARECUDA_DEVICE Share share_of(const Problem& p, const Assignment& work, int tile_rows) const {
    const int rows = min(tile_rows, p.m - work.row);
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const int splits = p.schedule.splits.value;
    const int share = p.schedule.splits.divide(rows + splits - 1).quotient;
    return {.begin = work.split * share,
            .end = min(rows, (work.split + 1) * share),
            .splits = splits,
            .split = work.split,
            .arrival = shared_address(at(tile_rows, 0)),
            .share_bytes = share * row_bytes};
#else
    return {0, rows};
#endif
  }

  /// Waits for this block's sums, and starts sending each other block its share. TMA does it in one trip,
  /// where loads from the other blocks would take many.
  BARECUDA_DEVICE void exchange(const Problem& p, const Assignment& work, const Share& mine, int tile_rows,
                                int threads) const {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (mine.splits > 1) fence_async_proxy();
    named_barrier_sync<1>(threads);
    if (mine.splits == 1) return;
    const int all_bytes = min(tile_rows, p.m - work.row) * row_bytes;
    const auto bytes_for = [&](int block) {
      return max(0, min(mine.share_bytes, all_bytes - block * mine.share_bytes));
    };
    const Mbarrier arrival{mine.arrival};
    if (threadIdx.x == 0) {
      arrival.init(1);
      arrival.arrive_expecting((mine.splits - 1) * bytes_for(mine.split));
      fence_mbarrier_init();
    }
    cluster_sync_relaxed();
    // Each block starts with its neighbour, so that no receiver has all the senders at once.
    const int peer = p.schedule.splits.divide(mine.split + 1 + threadIdx.x).remainder;
    if (threadIdx.x < mine.splits - 1 && bytes_for(peer) != 0) {
      send_to_block(peer, mine.inbox(mine.split, peer), arrival,
                    shared_address(sums_) + peer * mine.share_bytes, bytes_for(peer));
    }
    __syncwarp();
#else
    named_barrier_sync<1>(threads);
#endif
  }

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

  /// It has no rows unless the plain epilogue is the one to use.
  template <Scalar Type>
  BARECUDA_DEVICE static PlainRows<Type, Columns, Group> plain_rows_of(const Problem& p,
                                                                       const Assignment& work,
                                                                       const Share& mine, int threads) {
    return {p, work, mine.begin, work.slot < 0 && is_plain(p.epilogue) ? mine.end : 0, threads};
  }

  template <Scalar Type>
  BARECUDA_DEVICE void write(const Problem& p, const Assignment& work, const Share& mine,
                             PlainRows<Type, Columns, Group> plain_rows, int threads) const {
    if (work.slot >= 0) return write_partial_sums(p, work, mine.end, threads);
    if (is_plain(p.epilogue)) {
      plain_rows.write([&](auto& sums, auto... place) { totals(sums, mine, place...); });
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
