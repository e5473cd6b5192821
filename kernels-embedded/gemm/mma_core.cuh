// The warp-level tensor-core main loop (`mma.sync`), for FP16, BF16, TF32 and three-product TF32.
#pragma once

#include "loaders.cuh"
#include "sum_tile.cuh"

namespace barecuda::gemm {

#define BARECUDA_MMA(shape_and_types)                                                                        \
  asm("mma.sync.aligned." shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)                                               \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

/// Adds the product of 16 rows and 8 columns over 32 bytes of k.
template <Scalar kType>
BARECUDA_DEVICE void mma(float4& sums, const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  if constexpr (kType == Scalar::f32) BARECUDA_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
  if constexpr (kType == Scalar::f16) BARECUDA_MMA("m16n8k16.row.col.f32.f16.f16.f32");
  if constexpr (kType == Scalar::bf16) BARECUDA_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
#else
  static_assert(kType == Scalar::f16, "TF32 and BF16 need sm_80");
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
        : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half == 0 ? b0 : b1));
  }
#endif
}

#undef BARECUDA_MMA

template <Mode kMode, int kRows, int kColumns>
class MmaCore {
 public:
  static constexpr Scalar kType = scalar_of(kMode);
  using LayoutB = RowMajorTile<bytes_of(kType)>;

  BARECUDA_DEVICE void multiply(const char* a_tile, const char* b_tile) {
    const int lane = threadIdx.x % kWarpSize;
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
    const int lane = threadIdx.x % kWarpSize;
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
      load_matrices(high, address);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if constexpr (kMode == Mode::tf32) high[i] = round_to_tf32(high[i]);
        if constexpr (kMode == Mode::tf32x3) low[i] = tf32_remainder(high[i]);
      }
    }
  };

  BARECUDA_DEVICE static int warp_row() { return threadIdx.x / kWarpSize / kWarpColumns * (16 * kRowSteps); }
  BARECUDA_DEVICE static int warp_column() {
    return threadIdx.x / kWarpSize % kWarpColumns * (8 * kColumnSteps);
  }

  BARECUDA_DEVICE static void accumulate(float4& sums, const Fragment& a, const Fragment& b, int at) {
    if constexpr (kMode == Mode::tf32x3) {
      // Tensor cores truncate each time they add, which over a long k would cost the accuracy just won.
      float4 step{};
      mma<kType>(step, a.low, b.high[at], b.high[at + 1]);
      mma<kType>(step, a.high, b.low[at], b.low[at + 1]);
      mma<kType>(step, a.high, b.high[at], b.high[at + 1]);
      sums = sums + step;
    } else {
      mma<kType>(sums, a.high, b.high[at], b.high[at + 1]);
    }
  }

  float4 sums_[kRowSteps][kColumnSteps] = {};
};

}  // namespace barecuda::gemm
