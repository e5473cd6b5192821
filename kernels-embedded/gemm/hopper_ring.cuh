// The ring of stages between a Hopper kernel's warps, and the warps that fill it.
#pragma once

#include "sum_tile.cuh"

namespace barecuda::gemm {

/// One warp's position in the ring. A stage holds a tile of A, one of B and, for tf32x3, B's remainders.
template <Mode M, int Columns>
class Ring {
 public:
  static constexpr int splitting_warps = 3;

  BARECUDA_DEVICE Ring(char* shared, const Problem& p, const Pipeline& pipe)
      : shared_(shared),
        a_bytes_(pipe.tile_rows * k_block_bytes),
        pitch_(hopper_stage_bytes(M, pipe.tile_rows, Columns)),
        first_(shared_address(shared) + pipe.barrier_offset),
        end_(first_ + 8 * p.schedule.stages),
        barrier_(first_) {}

  /// Called by one warp. A stage is free once `readers` warps, in this block or its peers, have released it.
  BARECUDA_DEVICE void create_barriers(int readers) {
    barrier_ += 8 * (threadIdx.x % warp_size);
    if (barrier_ < end_) {
      loaded().init(1);
      split().init(splitting_warps * warp_size);
      freed().init(readers);
    }
    barrier_ = first_;
    if (threadIdx.x == 0) started().init(1);
    fence_mbarrier_init();
  }

  /// Passes once the earlier kernels have ended. Unlike their own signal, it can be polled.
  BARECUDA_DEVICE Mbarrier started() const { return {first_ + 24 * max_hopper_stages}; }
  BARECUDA_DEVICE Mbarrier loaded() const { return {barrier_}; }
  BARECUDA_DEVICE Mbarrier split() const { return {barrier_ + 8 * max_hopper_stages}; }
  BARECUDA_DEVICE Mbarrier freed() const { return {barrier_ + 16 * max_hopper_stages}; }
  BARECUDA_DEVICE int parity() const { return parity_; }
  BARECUDA_DEVICE int offset() const { return offset_; }
  BARECUDA_DEVICE char* a() const { return shared_ + offset_; }
  BARECUDA_DEVICE char* b() const { return a() + a_bytes_; }
  BARECUDA_DEVICE char* b_remainders() const { return b() + Columns * k_block_bytes; }

  BARECUDA_DEVICE void advance() {
    barrier_ += 8;
    offset_ += pitch_;
    if (barrier_ == end_) {
      barrier_ = first_;
      offset_ = 0;
      parity_ ^= 1;
    }
  }

 private:
  char* shared_;
  int a_bytes_;
  int pitch_;
  uint32_t first_;
  uint32_t end_;
  uint32_t barrier_;
  int offset_ = 0;
  int parity_ = 0;
};

/// Tells every block that loads into a stage that a warp has done with it: lane i tells peer i.
class Releaser {
 public:
  BARECUDA_DEVICE Releaser(const Pipeline& pipe, const char* shared) {
    const int peers = pipe.cluster_rows * pipe.cluster_columns;
    const int lane = threadIdx.x % warp_size;
    const uint32_t here = shared_address(shared);
    distance_ = keep_in_register(lane >= peers ? silent
                                 : peers == 1  ? 0
                                               : address_in_block(here, lane) - here);
  }

  BARECUDA_DEVICE void operator()(Mbarrier freed, bool really = true) const {
    Mbarrier{freed.address + distance_}.arrive_in_cluster_if(really && distance_ != silent);
  }

 private:
  static constexpr uint32_t silent = 1;
  uint32_t distance_;
};

/// The segments of one CTA. Its cluster either splits their k, or covers neighbouring tiles and shares loads.
class TileWalk {
 public:
  BARECUDA_DEVICE TileWalk(const Problem& p, const Pipeline& pipe) : p_(p), pipe_(pipe) {
    const Division block = p.schedule.splits.divide(blockIdx.x);
    const int row_bits = pipe.cluster_rows - 1;
    const int column_bits = pipe.cluster_columns - 1;
    split_ = block.remainder;
    row_rank_ = block.quotient & row_bits;
    column_rank_ = block.quotient >> row_bits & column_bits;
    index_ = 2 * (block.quotient >> (row_bits + column_bits));
  }

  BARECUDA_DEVICE bool more() const { return index_ < 2 * p_.schedule.units; }
  BARECUDA_DEVICE void advance() {
    index_ = segment().continues ? index_ + 1 : (index_ & ~1) + 2 * p_.schedule.workers;
  }
  BARECUDA_DEVICE int row_rank() const { return row_rank_; }
  BARECUDA_DEVICE int column_rank() const { return column_rank_; }

  BARECUDA_DEVICE Assignment work() const {
    Tile tile = p_.schedule.tile(segment().tile);
    tile.row = tile.row * pipe_.cluster_rows + row_rank_;
    tile.column = tile.column * pipe_.cluster_columns + column_rank_;
    return assign(segment(), tile, pipe_.tile_rows, pipe_.tile_columns, split_);
  }

 private:
  BARECUDA_DEVICE Segment segment() const {
    return p_.schedule.segment(index_ >> 1, (index_ & 1) != 0, split_);
  }

  const Problem& p_;
  const Pipeline& pipe_;
  int index_;  ///< Twice the unit, plus 1 in its second segment. The accumulators leave no register to spare.
  int split_;
  int row_rank_;
  int column_rank_;
};

/// Steps through the coordinates of one tile's copies, a slice of k at a time.
///
/// A matrix is mapped as (k, row, inner batch, outer batch), an image as (channel, x, y, image), and its
/// filters as (channel, filter, tap, group). A gated B has its two halves as the inner batch, and one that is
/// stored k x n has its first two axes exchanged. Whatever lies outside a map arrives as zeros.
template <Scalar Type>
class SliceCursor {
 public:
  BARECUDA_DEVICE SliceCursor(const Problem& p, const Pipeline& pipe, const Assignment& work, int row,
                              int column)
      : w_(p.window),
        step_(pipe.slice_bytes / bytes_of(Type)),
        past_channels_(p.schedule.inner_batch.value * pipe.tap_slices.value * step_) {
    if (!w_.enabled) {
      const int k = work.first_block * (k_block_bytes / bytes_of(Type));
      const auto along = [](int64_t stride, int index) { return stride == 0 ? 0 : index; };
      a = {k, row, along(p.a.batch.inner, work.batch.inner), along(p.a.batch.outer, work.batch.outer)};
      b = {k, column, along(p.b.batch.inner, work.batch.inner), along(p.b.batch.outer, work.batch.outer)};
      return;
    }
    const Division slice =
        pipe.tap_slices.divide(work.first_block * (pipe.slice_bytes == k_block_bytes ? 1 : 2));
    const Division line = w_.filter_width.divide(slice.quotient);
    const Pixel origin = w_.origin(row);
    const int channel = slice.remainder * step_;
    a = {work.batch.inner * w_.channels.value + channel, origin.x, origin.y, origin.image};
    b = {channel, column, slice.quotient, work.batch.inner};
    tap = {line.remainder * w_.x.dilation, line.quotient * w_.y.dilation};
  }

  BARECUDA_DEVICE void advance(bool image, int slice_bytes) {
    a.x += slice_bytes / bytes_of(Type);
    b.x += slice_bytes / bytes_of(Type);
    if (!image || b.x < w_.channels.value) return;
    a.x -= b.x;
    b.x = 0;
    tap.x += w_.x.dilation;
    if (tap.x == w_.filter_width.value * w_.x.dilation) tap = {0, tap.y + w_.y.dilation};
    // An odd number of slices leaves half a block past the last tap, where the image must read as zero too.
    if (++b.z == w_.taps.value && slice_bytes != k_block_bytes) {
      a.x = past_channels_;
      tap = {};
    }
  }

  int4 a;
  int4 b;
  int2 tap{};

 private:
  const Window& w_;
  int step_;
  int past_channels_;
};

/// The loading thread's whole life.
template <Mode M, int Columns>
BARECUDA_DEVICE void load_tiles(const Problem& p, const Pipeline& pipe, const TmaDescriptor& a_map,
                                const TmaDescriptor& b_map, Ring<M, Columns> ring) {
  using Cursor = SliceCursor<scalar_of(M)>;
  constexpr bool may_halve = scalar_of(M) != Scalar::f32;
  constexpr std::uint16_t alone = 0;
  const bool shares_loads = M != Mode::fp32 && pipe.cluster_rows * pipe.cluster_columns > 1;
  const bool gated = has_gate(M, Columns) && p.epilogue.gated;
  const bool n_major = takes_n_major(M, Columns) && p.b.access == Access::column_vectors;
  TileWalk tiles(p, pipe);
  const int a_part = tiles.column_rank() * pipe.a_box_rows;
  const int b_part = tiles.row_rank() * (Columns / 2);
  const std::uint16_t a_blocks =
      pipe.cluster_columns == 1 ? 0 : (1 | 1 << pipe.cluster_rows) << tiles.row_rank();
  const std::uint16_t b_blocks = pipe.cluster_rows == 1 ? 0 : 3 << 2 * tiles.column_rank();

#pragma unroll 1
  for (; tiles.more(); tiles.advance()) {
    const Assignment work = tiles.work();
    Cursor at(p, pipe, work, work.row + a_part, work.column + (gated || n_major ? 0 : b_part));
    if (gated) at.b.z = tiles.row_rank();
    const auto load = [&](bool image, int slice_bytes, bool shares, bool panels = false) {
      wait_for_earlier_kernels();  // Here, the jump to this loop and the fetch of its code precede the wait.
      __builtin_assume(work.blocks > 0);
#pragma unroll 1
      for (int block = work.blocks; block > 0; --block, ring.advance()) {
        ring.freed().wait(ring.parity() ^ 1);
        ring.loaded().arrive_expecting(pipe.stage_bytes);
        const auto load_slice = [&](int byte) {
          const TmaDestination a{
              shared_address(ring.a()) + byte * pipe.tile_rows + (shares ? a_part * slice_bytes : 0),
              ring.loaded(), shares ? a_blocks : alone};
          const TmaDestination b{
              shared_address(ring.b()) + byte * Columns + (shares ? b_part * slice_bytes : 0), ring.loaded(),
              shares ? b_blocks : alone};
          if (panels) {
            // The CTAs that share B each load half of every panel's k.
            const int k = tiles.row_rank() * (panel_columns / 2);
#pragma unroll
            for (int column = 0; column < Columns; column += panel_columns) {
              tma_load({shared_address(ring.b()) + (column + k) * k_block_bytes, b.barrier, b.blocks}, b_map,
                       {at.b.y + column, at.b.x + k, at.b.z, at.b.w});
            }
          } else {
            tma_load(b, b_map, at.b);
          }
          if (image) {
            tma_load_im2col(a, a_map, at.a, at.tap);
          } else {
            tma_load(a, a_map, at.a);
          }
          at.advance(image, slice_bytes);
        };
        load_slice(0);
        if (slice_bytes != k_block_bytes) load_slice(slice_bytes);
      }
    };
    // A small tile is multiplied in fewer cycles than the general loop takes, so each common case has its
    // own.
    if (n_major) {
      load(false, k_block_bytes, true, true);
    } else if (shares_loads) {
      load(p.window.enabled, may_halve ? pipe.slice_bytes : k_block_bytes, true);
    } else if (!p.window.enabled) {
      load(false, k_block_bytes, false);
    } else if (!may_halve || pipe.slice_bytes == k_block_bytes) {
      load(true, k_block_bytes, false);
    } else {
      load(true, k_block_bytes / 2, false);
    }
  }
  // The block must live until its peers' last releases have landed in it.
#pragma unroll 1
  for (int stage = shares_loads ? p.schedule.stages : 0; stage > 0; --stage, ring.advance()) {
    ring.freed().wait(ring.parity() ^ 1);
  }
}

/// The life of tf32x3's splitting warps: B must be in shared memory, so its remainders are made there.
template <int Columns>
BARECUDA_DEVICE void split_tiles(const Problem& p, const Pipeline& pipe, Ring<Mode::tf32x3, Columns> ring,
                                 int thread) {
  constexpr int thread_count = ring.splitting_warps * warp_size;
  constexpr int vector_count = Columns * k_block_bytes / vector_bytes;
  constexpr int round_count = (vector_count + thread_count - 1) / thread_count;
  constexpr int group = 6;
#pragma unroll 1
  for (TileWalk tiles(p, pipe); tiles.more(); tiles.advance()) {
#pragma unroll 1
    for (int block = tiles.work().blocks; block > 0; --block, ring.advance()) {
      const uint4* from = reinterpret_cast<const uint4*>(ring.b()) + thread;
      uint4* to = reinterpret_cast<uint4*>(ring.b_remainders()) + thread;
      const auto exists = [&](int i) {
        return i < round_count - 1 || (i < round_count && i * thread_count + thread < vector_count);
      };
      ring.loaded().wait(ring.parity());
#pragma unroll
      for (int first = 0; first < round_count; first += group) {
        uint4 v[group];
#pragma unroll
        for (int i = 0; i < group; ++i) {
          if (exists(first + i)) v[i] = from[(first + i) * thread_count];
        }
#pragma unroll
        for (int i = 0; i < group; ++i) {
          if (!exists(first + i)) continue;
          to[(first + i) * thread_count] = {tf32_remainder(v[i].x), tf32_remainder(v[i].y),
                                            tf32_remainder(v[i].z), tf32_remainder(v[i].w)};
        }
      }
      fence_async_proxy();
      ring.split().arrive();
    }
  }
}

}  // namespace barecuda::gemm
