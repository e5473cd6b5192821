// A warp's two products in the tiled kernel, on the tensor cores or in FP32. Both leave the same layout.
#pragma once

#include <barecuda/device/mma.cuh>

#include "softmax.cuh"

namespace barecuda::attention {

/// Where a 16-byte chunk of a row lies in a tile of `Rows` rows.
template <int Rows>
BARECUDA_DEVICE int chunk_offset(int row, int chunk) {
  return (chunk >> 3) * (Rows * panel_row_bytes) + swizzled(row, chunk & 7);
}

/// A warp's accumulators, for each of its `slabs` of 16 rows.
template <Tile tile>
struct Accumulators {
  static constexpr int slabs = tile.warp_rows() / 16;
  static constexpr int keys = tile.keys / tile.key_warps();

  float scores[slabs][keys / 2];
  float output[slabs][tile.depth / 2] = {};
};

template <class T, Tile tile>
class MmaProducts : public Accumulators<tile> {
  using Accumulators<tile>::slabs;
  using Accumulators<tile>::keys;

 public:
  /// The warp takes the tile's rows from `row` on, and its keys from `key` on.
  BARECUDA_DEVICE MmaProducts(const Problem& /*unused*/, const char* queries, int row, int key) {
    const int lane = lane_index();
    query_at_ = shared_address(queries) + swizzled(row + lane % 16, lane / 16);
    key_at_ = swizzled(key + lane % 8 + lane / 16 * 8, lane / 8 % 2);
    value_at_ = swizzled(key + lane % 16, lane / 16);
    if constexpr (keeps_queries) {
#pragma unroll
      for (int step = 0; step < steps; ++step) load_queries(step);
    }
  }

  BARECUDA_DEVICE void score(const char* key_tile) {
#pragma unroll
    for (int i = 0; i < slabs * keys / 2; ++i) this->scores[i % slabs][i / slabs] = 0;
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      if constexpr (!keeps_queries) load_queries(step);
#pragma unroll
      for (int key = 0; key < keys; key += 16) {
        uint32_t b[4];
        ldmatrix(b, shared_address(key_tile) + moved<tile.keys>(key_at_, key, step));
#pragma unroll
        for (int slab = 0; slab < slabs; ++slab)
          multiply(this->scores[slab] + key / 2, queries_[step][slab], b);
      }
    }
  }

  /// The scores have become weights.
  BARECUDA_DEVICE void mix(const char* value_tile) {
#pragma unroll
    for (int key = 0; key < keys; key += 16) {
      uint32_t weights[slabs][4];
#pragma unroll
      for (int slab = 0; slab < slabs; ++slab) pack_weights<T>(weights[slab], this->scores[slab] + key / 2);
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        uint32_t b[4];
        ldmatrix_transposed(b, shared_address(value_tile) + moved<tile.keys>(value_at_, key, step));
#pragma unroll
        for (int slab = 0; slab < slabs; ++slab) multiply(this->output[slab] + 8 * step, weights[slab], b);
      }
    }
  }

 private:
  static constexpr int steps = tile.depth / 16;
  static constexpr bool keeps_queries = slabs * tile.depth <= 128;

  /// An offset, moved down by a multiple of eight rows and along by steps of 16 columns.
  template <int Rows>
  BARECUDA_DEVICE static uint32_t moved(uint32_t offset, int rows, int step) {
    return (offset ^ (step % 4 * 32)) + (step / 4 * Rows + rows) * panel_row_bytes;
  }

  BARECUDA_DEVICE void load_queries(int step) {
#pragma unroll
    for (int slab = 0; slab < slabs; ++slab)
      ldmatrix(queries_[step][slab], moved<tile.rows>(query_at_, 16 * slab, step));
  }

  /// Adds to the accumulators of 16 columns.
  BARECUDA_DEVICE static void multiply(float* d, const uint32_t (&a)[4], const uint32_t (&b)[4]) {
#pragma unroll
    for (int j = 0; j < 2; ++j, d += 4) {
      float4 sums{d[0], d[1], d[2], d[3]};
      mma<T>(sums, a, b[2 * j], b[2 * j + 1]);
      d[0] = sums.x, d[1] = sums.y, d[2] = sums.z, d[3] = sums.w;
    }
  }

  uint32_t query_at_;
  uint32_t key_at_;
  uint32_t value_at_;
  uint32_t queries_[steps][slabs][4];
};

/// For FP32, and for BF16 on Turing. Nothing is rounded on the way.
template <class T, Tile tile>
class FmaProducts : public Accumulators<tile> {
  using Accumulators<tile>::keys;
  static_assert(Accumulators<tile>::slabs == 1);

 public:
  BARECUDA_DEVICE FmaProducts(const Problem& p, const char* queries, int row, int key)
      : queries_(queries), row_(row + lane_index() / 4), key_(key), chunks_(p.depth / Vector<T>::count) {}

  BARECUDA_DEVICE void score(const char* key_tile) {
    float(&scores)[keys / 2] = this->scores[0];
#pragma unroll
    for (float& score : scores) score = 0;
#pragma unroll 2
    for (int chunk = 0; chunk < chunks_; ++chunk) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const auto q =
            read<Vector<T>>(queries_ + chunk_offset<tile.rows>(row_, chunk) + 8 * half * panel_row_bytes);
        for_each_in_row<keys / 2>(half, [&](int i, int column) {
          const int first = chunk_offset<tile.keys>(key_ + lane_index() % 4 * 2 + column % 2, chunk);
          const auto k = read<Vector<T>>(key_tile + first + column / 8 * 8 * panel_row_bytes);
#pragma unroll
          for (int e = 0; e < q.count; ++e) scores[i] = fmaf(q[e], k[e], scores[i]);
        });
      }
    }
  }

  /// Each of a row's four lanes passes its weights to the others in turn.
  BARECUDA_DEVICE void mix(const char* value_tile) {
    float(&output)[tile.depth / 2] = this->output[0];
    const int lane_byte = lane_index() % 4 * 2 * sizeof(T);
#pragma unroll 1
    for (int key = 0; key < 8; ++key) {
      const int first = swizzled(key_ + key, lane_byte / 16) + lane_byte % 16;
#pragma unroll
      for (int j = 0; j < keys / 8; ++j) {
        const float* own = this->scores[0] + 4 * j;
        const float upper = __shfl_sync(all_lanes, key % 2 == 0 ? own[0] : own[1], key / 2, 4);
        const float lower = __shfl_sync(all_lanes, key % 2 == 0 ? own[2] : own[3], key / 2, 4);
#pragma unroll
        for (int c = 0; c < tile.depth / 8; ++c) {
          const int byte = 8 * c * sizeof(T);
          const auto v = read<Vector<T, 2>>(value_tile + (first ^ byte % panel_row_bytes) +
                                            (byte / panel_row_bytes * tile.keys + 8 * j) * panel_row_bytes);
#pragma unroll
          for (int i = 0; i < 4; ++i)
            output[4 * c + i] = fmaf(i < 2 ? upper : lower, v[i % 2], output[4 * c + i]);
        }
      }
    }
  }

 private:
  template <class V>
  BARECUDA_DEVICE static V read(const char* from) {
    const auto bits = *reinterpret_cast<const Bits<V::bytes>*>(from);
    return reinterpret_cast<const V&>(bits);
  }

  const char* queries_;
  int row_;
  int key_;
  int chunks_;
};

}  // namespace barecuda::attention
