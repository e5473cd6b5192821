// The FP32 main loop: plain fused multiply-adds, in the order of k.
#pragma once

#include "loaders.cuh"
#include "sum_tile.cuh"

namespace barecuda::gemm {

/// A warp is 4 x 8 threads. B is read along its rows and A along k: were both read along k, the two factors
/// of every product would share a register bank.
template <int kRows, int kColumns>
class FmaCore {
 public:
  using LayoutB = TransposedTile<kColumns>;

  BARECUDA_DEVICE FmaCore() {
    const int warp = threadIdx.x / warp_size;
    const int lane = threadIdx.x % warp_size;
    // Shared memory serves a 16-byte load in half the time when lanes 1 or 2 apart read the same address.
    row_ = warp / kWarpColumns * (4 * kThreadRows) + lane % 2 + lane / 16 * 2;
    column_ = warp % kWarpColumns * (32 * kThreadQuads) + lane / 2 % 8 * 4;
  }

  BARECUDA_DEVICE void multiply(const char* a_tile, const char* b_tile) {
    const char* b_next = b_tile + column_ * sizeof(float);
    float4 a[2][kThreadRows];
    float4 b[2][kThreadQuads];
    load_a(a[0], a_tile, 0);
    load_b(b[0], b_next);
#pragma unroll kUnroll
    for (int chunk = 0; chunk < kChunks; chunk += 2) {
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        // The last round fetches the first operands again, which is cheaper than a branch.
        b_next += k == 7 && chunk == kChunks - 2 ? -31 * LayoutB::kPitch : LayoutB::kPitch;
        load_b(b[(k + 1) % 2], b_next);
        if (k % 4 == 2) load_a(a[(k / 4 + 1) % 2], a_tile, (chunk + k / 4 + 1) % kChunks);
        accumulate(a[k / 4], k % 4, b[k % 2]);
      }
    }
  }

  BARECUDA_DEVICE void store(const SumTile<kColumns>& tile) const {
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
#pragma unroll
      for (int j = 0; j < kThreadQuads; ++j) {
        const float* sums = &sums_[i][4 * j];
        tile.put(row_ + 4 * i, column_ + 32 * j, float4{sums[1], sums[0], sums[3], sums[2]});
      }
    }
  }

 private:
  static constexpr int kChunks = kBlockBytes / kVectorBytes;
  static constexpr int kWarpColumns = kRows < 64 && kColumns >= 64 ? 2 : 1;
  static constexpr int kThreadRows = kRows * kWarpColumns / 16;
  static constexpr int kThreadQuads = kColumns / kWarpColumns / 32;
  static constexpr int kUnroll = kThreadRows * kThreadQuads <= 4 ? kChunks / 2 : 1;

  BARECUDA_DEVICE void load_a(float4 (&to)[kThreadRows], const char* tile, int chunk) const {
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
      to[i] = *reinterpret_cast<const float4*>(tile + swizzled(row_ + i % 2 * 4, chunk) +
                                               i / 2 * 8 * kBlockBytes);
    }
  }

  BARECUDA_DEVICE static void load_b(float4 (&to)[kThreadQuads], const char* from) {
#pragma unroll
    for (int j = 0; j < kThreadQuads; ++j) to[j] = reinterpret_cast<const float4*>(from)[8 * j];
  }

  BARECUDA_DEVICE static float part(float4 v, int i) {
    return i < 2 ? (i == 0 ? v.x : v.y) : (i == 2 ? v.z : v.w);
  }

  /// Snakes through the sums, so that each product shares a factor with the one before it.
  BARECUDA_DEVICE void accumulate(const float4 (&a)[kThreadRows], int k, const float4 (&b)[kThreadQuads]) {
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
#pragma unroll
      for (int step = 0; step < 4 * kThreadQuads; ++step) {
        const int j = i % 2 == 0 ? step : 4 * kThreadQuads - 1 - step;
        sums_[i][j] = fmaf(part(a[i], k), part(b[j / 4], j % 4), sums_[i][j]);
      }
    }
  }

  int row_;
  int column_;
  float sums_[kThreadRows][4 * kThreadQuads] = {};
};

}  // namespace barecuda::gemm
