// The FP32 main loop: plain fused multiply-adds, in the order of k.
#pragma once

#include "loaders.cuh"
#include "sum_tile.cuh"

namespace barecuda::gemm {

/// A warp is 4 x 8 threads. B is read along its rows and A along k: were both read along k, the two factors
/// of every product would share a register bank.
template <int Rows, int Columns>
class FmaCore {
 public:
  using TileB = TransposedTile<Columns>;

  BARECUDA_DEVICE FmaCore() {
    const int warp = threadIdx.x / warp_size;
    const int lane = threadIdx.x % warp_size;
    // Shared memory serves a 16-byte load in half the time when lanes 1 or 2 apart read the same address.
    row_ = warp / warp_columns * (4 * thread_rows) + lane % 2 + lane / 16 * 2;
    column_ = warp % warp_columns * (32 * thread_quads) + lane / 2 % 8 * 4;
  }

  BARECUDA_DEVICE void multiply(const char* a_tile, const char* b_tile) {
    const char* b_next = b_tile + column_ * sizeof(float);
    float4 a[2][thread_rows];
    float4 b[2][thread_quads];
    load_a(a[0], a_tile, 0);
    load_b(b[0], b_next);
#pragma unroll unroll
    for (int chunk = 0; chunk < block_chunks; chunk += 2) {
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        // The last round fetches the first operands again, which is cheaper than a branch.
        b_next += k == 7 && chunk == block_chunks - 2 ? -31 * TileB::pitch : TileB::pitch;
        load_b(b[(k + 1) % 2], b_next);
        if (k % 4 == 2) load_a(a[(k / 4 + 1) % 2], a_tile, (chunk + k / 4 + 1) % block_chunks);
        accumulate(a[k / 4], k % 4, b[k % 2]);
      }
    }
  }

  /// The columns of B came `swapped` in pairs unless they were copied as vectors.
  BARECUDA_DEVICE void store(const SumTile<Columns>& tile, bool swapped) const {
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
#pragma unroll
      for (int j = 0; j < thread_quads; ++j) {
        const float* sums = &sums_[i][4 * j];
        tile.put(row_ + 4 * i, column_ + 32 * j,
                 swapped ? float4{sums[1], sums[0], sums[3], sums[2]}
                         : float4{sums[0], sums[1], sums[2], sums[3]});
      }
    }
  }

 private:
  static constexpr int block_chunks = k_block_bytes / vector_bytes;
  static constexpr int warp_columns = Rows < 64 && Columns >= 64 ? 2 : 1;
  static constexpr int thread_rows = Rows * warp_columns / 16;
  static constexpr int thread_quads = Columns / warp_columns / 32;
  static constexpr int unroll = thread_rows * thread_quads <= 4 ? block_chunks / 2 : 1;

  BARECUDA_DEVICE void load_a(float4 (&to)[thread_rows], const char* tile, int chunk) const {
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
      to[i] = *reinterpret_cast<const float4*>(tile + swizzled(row_ + i % 2 * 4, chunk) +
                                               i / 2 * 8 * k_block_bytes);
    }
  }

  BARECUDA_DEVICE static void load_b(float4 (&to)[thread_quads], const char* from) {
#pragma unroll
    for (int j = 0; j < thread_quads; ++j) to[j] = reinterpret_cast<const float4*>(from)[8 * j];
  }

  BARECUDA_DEVICE static float part(float4 v, int i) {
    return i < 2 ? (i == 0 ? v.x : v.y) : (i == 2 ? v.z : v.w);
  }

  /// Snakes through the sums, so that each product shares a factor with the one before it.
  BARECUDA_DEVICE void accumulate(const float4 (&a)[thread_rows], int k, const float4 (&b)[thread_quads]) {
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
#pragma unroll
      for (int step = 0; step < 4 * thread_quads; ++step) {
        const int j = i % 2 == 0 ? step : 4 * thread_quads - 1 - step;
        sums_[i][j] = fmaf(part(a[i], k), part(b[j / 4], j % 4), sums_[i][j]);
      }
    }
  }

  int row_;
  int column_;
  float sums_[thread_rows][4 * thread_quads] = {};
};

}  // namespace barecuda::gemm
