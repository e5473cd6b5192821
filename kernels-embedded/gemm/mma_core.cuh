// The warp-level tensor-core main loop (`mma.sync`), for FP16, BF16, TF32 and three-product TF32.
#pragma once

#include "loaders.cuh"
#include "sum_tile.cuh"

namespace barecuda::gemm {

template <Mode kMode, int kRows, int kColumns>
class MmaCore {
 public:
  static constexpr Scalar kType = scalar_of(kMode);
  using LayoutB = RowMajorTile<bytes_of(kType)>;

  BARECUDA_DEVICE void multiply(const char* a_tile, const char* b_tile) {
    const int lane = threadIdx.x % warp_size;
#pragma unroll kUnroll
    for (int chunk = 0; chunk < kBlockBytes / kVectorBytes; chunk += 2) {
      Fragment a[kRowSteps];
      const uint32_t a_at = shared_address(a_tile) + swizzled(warp_row() + lane % 16, chunk + lane / 16);
      const uint32_t b_at =
          shared_address(b_tile) + swizzled(warp_column() + lane % 8 + lane / 16 * 8, chunk + lane / 8 % 2);
#pragma unroll
      for (int i = 0; i < kRowSteps; ++i) a[i].load(a_at + i * 16 * kBlockBytes);
#pragma unroll
      for (int j = 0; j < kColumnSteps; j += 2) {
        Fragment b;
        b.load(b_at + j * 8 * kBlockBytes);
#pragma unroll
        for (int i = 0; i < kRowSteps; ++i) {
          accumulate(sums_[i][j], a[i], b, 0);
          accumulate(sums_[i][j + 1], a[i], b, 2);
        }
      }
    }
  }

  BARECUDA_DEVICE void store(const SumTile<kColumns>& tile) const {
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int i = 0; i < kRowSteps; ++i) {
#pragma unroll
      for (int j = 0; j < kColumnSteps; ++j) {
        const int row = warp_row() + 16 * i + lane / 4;
        const int column = warp_column() + 8 * j + lane % 4 * 2;
        tile.put(row, column, float2{sums_[i][j].x, sums_[i][j].y});
        tile.put(row + 8, column, float2{sums_[i][j].z, sums_[i][j].w});
      }
    }
  }

 private:
  static constexpr int kWarpColumns = kRows < 32 ? 4 : 2;
  static constexpr int kRowSteps = kRows * kWarpColumns / 4 / 16;
  static constexpr int kColumnSteps = kColumns / kWarpColumns / 8;
  static constexpr int kUnroll = kMode == Mode::tf32x3 ? 1 : 4;

  struct Fragment {
    uint32_t high[4];
    uint32_t low[4];

    BARECUDA_DEVICE void load(uint32_t address) {
      ldmatrix(high, address);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if constexpr (kMode == Mode::tf32) high[i] = round_to_tf32(high[i]);
        if constexpr (kMode == Mode::tf32x3) low[i] = tf32_remainder(high[i]);
      }
    }
  };

  BARECUDA_DEVICE static int warp_row() { return threadIdx.x / warp_size / kWarpColumns * (16 * kRowSteps); }
  BARECUDA_DEVICE static int warp_column() {
    return threadIdx.x / warp_size % kWarpColumns * (8 * kColumnSteps);
  }

  BARECUDA_DEVICE static void accumulate(float4& sums, const Fragment& a, const Fragment& b, int at) {
    if constexpr (kMode == Mode::tf32x3) {
      // Tensor cores truncate each time they add, which over a long k would cost the accuracy just won.
      float4 step{};
      mma<Stored<kType>>(step, a.low, b.high[at], b.high[at + 1]);
      mma<Stored<kType>>(step, a.high, b.low[at], b.low[at + 1]);
      mma<Stored<kType>>(step, a.high, b.high[at], b.high[at + 1]);
      sums = sums + step;
    } else {
      mma<Stored<kType>>(sums, a.high, b.high[at], b.high[at + 1]);
    }
  }

  float4 sums_[kRowSteps][kColumnSteps] = {};
};

}  // namespace barecuda::gemm
