// The kernel that every tier has. Four warps load tiles of keys and of values in turn, and multiply each
// while the next are on their way.
#pragma once

#include <barecuda/device/cp_async.cuh>

#include "products.cuh"

namespace barecuda::attention {

/// A thread's share of the copies of one tile: one chunk in each panel of every 16th row.
template <Tile tile, int Rows>
class TileCopy {
 public:
  /// `locate(i)` gives where the thread's row `first_row() + 16 i` starts, and `exists(i)` whether it does.
  /// Rows that do not, and columns past the depth, become zeros.
  template <class Locate, class Exists>
  BARECUDA_DEVICE TileCopy(const Problem& p, char* to, Locate locate, Exists exists)
      : to_(to + swizzled(first_row(), threadIdx.x % 8)) {
    const int byte = threadIdx.x % 8 * 16;
#pragma unroll
    for (int i = 0; i < Rows / 16; ++i) {
      const char* row = reinterpret_cast<const char*>(locate(i)) + byte;
#pragma unroll
      for (int panel = 0; panel < panels; ++panel) {
        const bool real = exists(i) && byte + panel * panel_row_bytes < p.depth * tile.element_bytes;
        copies_[i][panel].start(place(i, panel), row + panel * panel_row_bytes, real);
      }
    }
    cp_async_commit();
  }

  /// Turing holds the tile in registers until now.
  BARECUDA_DEVICE void finish() const {
#pragma unroll
    for (int i = 0; i < Rows / 16 * panels; ++i)
      copies_[i / panels][i % panels].finish(place(i / panels, i % panels));
  }

  BARECUDA_DEVICE static int first_row() { return threadIdx.x / 8; }

 private:
  static constexpr int panels = tile.row_bytes() / panel_row_bytes;

  BARECUDA_DEVICE char* place(int i, int panel) const {
    return to_ + (panel * Rows + 16 * i) * panel_row_bytes;
  }

  char* to_;
  AsyncCopy<16> copies_[Rows / 16][panels];
};

/// The keys or the values of one head, and their stages in shared memory.
template <class T, Tile tile>
class TileStream {
  using Copy = TileCopy<tile, tile.keys>;

 public:
  BARECUDA_DEVICE TileStream(const Problem& p, const Operand& operand, const Work& work, char* stages)
      : p_(p),
        pitch_(static_cast<int>(operand.strides.token * sizeof(T))),
        head_(static_cast<const T*>(operand.data) + operand.strides.offset(work.batch, work.kv_head, 0)),
        stages_(stages) {}

  BARECUDA_DEVICE char* stage(int index) const {
    return stages_ + (index & (tile.stages - 1)) * (tile.keys * tile.row_bytes());
  }

  /// A tile past the last is all zeros, which spares the main loop a branch.
  BARECUDA_DEVICE Copy load(const KeyWalk& walk, int index) const {
    const int key = index < walk.tiles ? walk.first_key - index * tile.keys + Copy::first_row() : -tile.keys;
    return Copy(
        p_, stage(index), [&](int i) { return row(key + 16 * i); }, [&](int i) { return key + 16 * i >= 0; });
  }

  /// Starts the first tiles on their way to L2.
  BARECUDA_DEVICE void prefetch(const KeyWalk& walk) const {
    constexpr int lines = tile.row_bytes() / panel_row_bytes;
    const int keys = min(walk.tiles * tile.keys, p_.early_keys);
#pragma unroll 1
    for (int i = threadIdx.x; i < keys * lines; i += tiled_threads) {
      const int key = walk.first_key + tile.keys - 1 - i / lines;
      const int column = i % lines * (panel_row_bytes / sizeof(T));
      if (key >= 0 && column < p_.depth) prefetch_to_l2(row(key) + column);
    }
  }

 private:
  BARECUDA_DEVICE const T* row(int key) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(head_) + int64_t{key} * pitch_);
  }

  const Problem& p_;
  int pitch_;
  const T* head_;
  char* stages_;
};

/// Adds up the warps that shared rows and divided the keys. Each then writes a part of the columns.
template <class T, Tile tile>
BARECUDA_DEVICE void merge_warps(const Problem& p, const Work& work, int row, float (&output)[tile.depth / 2],
                                 OnlineSoftmax& softmax, char* shared) {
  constexpr int parts = tile.key_warps();
  constexpr int count = tile.depth / 2 / parts;
  // Each warp receives the others' states and accumulators, lane by lane.
  using Inboxes = float4[tiled_warps][parts - 1][1 + count / 4][warp_size];
  static_assert(sizeof(Inboxes) <= tile.shared_bytes());
  Inboxes& inboxes = *reinterpret_cast<Inboxes*>(shared);
  const int lane = lane_index();
  const int own = warp_index() % parts;
  Normalizer(&rows)[2] = softmax.rows;
  float merged[count] = {};

  cp_async_wait<0>();
  __syncthreads();
#pragma unroll
  for (int part = 0; part < parts; ++part) {
    const float* values = output + part * count;
    if (part == own) {
#pragma unroll
      for (int i = 0; i < count; ++i) merged[i] = values[i];
      continue;
    }
    auto& inbox = inboxes[warp_index() - own + part][own - (own > part)];
    inbox[0][lane] = {rows[0].shift, rows[0].sum, rows[1].shift, rows[1].sum};
#pragma unroll
    for (int i = 0; i < count; i += 4)
      inbox[1 + i / 4][lane] = {values[i], values[i + 1], values[i + 2], values[i + 3]};
  }
  __syncthreads();

#pragma unroll
  for (const auto& inbox : inboxes[warp_index()]) {
    const float4 state = inbox[0][lane];
    const Normalizer others[2] = {{state.x, state.y}, {state.z, state.w}};
    float weights[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float shift = fmaxf(rows[half].shift, others[half].shift);
      softmax.corrections[half] = fast_exp2(rows[half].shift - shift);
      weights[half] = fast_exp2(others[half].shift - shift);
      rows[half] = {shift, rows[half].sum * softmax.corrections[half] + others[half].sum * weights[half]};
    }
    softmax.correct(merged);
#pragma unroll
    for (int i = 0; i < count; i += 4) {
      const float4 quad = inbox[1 + i / 4][lane];
      const float values[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
      for (int e = 0; e < 4; ++e) merged[i + e] = fmaf(values[e], weights[e / 2], merged[i + e]);
    }
  }
  write_rows<T>(p, work, row, own * 2 * count, merged, softmax);
}

template <class T, Tile tile, class Products>
BARECUDA_DEVICE void attend(const Problem& p) {
  constexpr int slabs = Accumulators<tile>::slabs;
  constexpr int warp_keys = tile.keys / tile.key_warps();
  constexpr int in_flight = 2 * tile.stages - 1;
  extern __shared__ __align__(1024) char shared[];
  const Work work = p.work(blockIdx.x);
  const int warp_row = warp_index() / tile.key_warps() * tile.warp_rows();
  const int warp_key = warp_index() % tile.key_warps() * warp_keys;
  const TileStream<T, tile> keys(p, p.k, work, shared + tile.rows * tile.row_bytes());
  const TileStream<T, tile> values(p, p.v, work, keys.stage(0) + tile.stages * tile.keys * tile.row_bytes());
#if __CUDA_ARCH__ >= 900
  // A cache of keys seldom comes from the kernel before, so it can travel while that one finishes.
  if (tile.key_warps() > 1 && p.lengths.data == nullptr) {
    keys.prefetch(p.walk(work, p.keys, tile.keys));
    values.prefetch(p.walk(work, p.keys, tile.keys));
  }
#endif
  wait_for_earlier_kernels();
  let_next_kernel_start();

  using QueryCopy = TileCopy<tile, tile.rows>;
  const int length = p.length(work);
  const int copied_row = work.first_row + QueryCopy::first_row();
  const auto locate_query = [&](int i) {
    const Query query = p.query(work, copied_row + 16 * i);
    return static_cast<const T*>(p.q.data) + p.q.strides.offset(work.batch, query.head, query.token);
  };
  QueryCopy(p, shared, locate_query, [&](int i) { return copied_row + 16 * i < p.rows; }).finish();
  const KeyWalk walk = p.walk(work, length, tile.keys);
#pragma unroll
  for (int i = 0; i < in_flight; ++i) (i % 2 == 0 ? keys : values).load(walk, i / 2).finish();
  cp_async_wait<in_flight>();
  __syncthreads();

  Products products(p, shared, warp_row, warp_key);
  OnlineSoftmax softmax[slabs];
  // Each barrier publishes one tile, and frees the stage of the tile before it for the next copy.
#pragma unroll 1
  for (int index = 0; index < walk.tiles; ++index) {
    cp_async_wait<in_flight - 1>();
    __syncthreads();
    const auto next_values = values.load(walk, index + tile.stages - 1);
    products.score(keys.stage(index));
    next_values.finish();
#pragma unroll
    for (int slab = 0; slab < slabs; ++slab) {
      ScoreTile<T, warp_keys / 2>{products.scores[slab], work.first_row + warp_row + 16 * slab,
                                  walk.first_key - index * tile.keys + warp_key}
          .adjust(p, work, walk);
    }

    cp_async_wait<in_flight - 1>();
    __syncthreads();
    const auto next_keys = keys.load(walk, index + tile.stages);
#pragma unroll
    for (int slab = 0; slab < slabs; ++slab) {
      softmax[slab].raise(p, products.scores[slab]);
      softmax[slab].weigh(p, products.scores[slab]);
      softmax[slab].correct(products.output[slab]);
    }
    products.mix(values.stage(index));
    next_keys.finish();
  }

#pragma unroll
  for (int slab = 0; slab < slabs; ++slab) {
    const int row = work.first_row + warp_row + 16 * slab;
    softmax[slab].gather_sums();
    if constexpr (tile.key_warps() > 1) {
      merge_warps<T, tile>(p, work, row, products.output[slab], softmax[slab], shared);
    } else {
      write_rows<T>(p, work, row, 0, products.output[slab], softmax[slab]);
    }
  }
  cp_async_wait<0>();
}

}  // namespace barecuda::attention
