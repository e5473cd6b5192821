// The warp-level tensor-core instructions. The whole warp must call each of them.
//
// An 8 x 8 matrix of 16-bit numbers takes one register in each lane: lane l holds row l / 4, columns 2 (l %
// 4) and the next. A 16 x 16 fragment of A is four such matrices: top left, bottom left, top right and bottom
// right.
#pragma once

#include <barecuda/device/numbers.cuh>

namespace barecuda::device {

/// The offset of a 16-byte chunk in a tile of 128-byte rows. This swizzle spreads a column of chunks over all
/// banks, and is the one that TMA and `wgmma` call 128-byte.
BARECUDA_DEVICE int swizzled(int row, int chunk) { return row * 128 + ((chunk ^ (row & 7)) * 16); }

/// Loads four matrices from shared memory. Lanes 8 i to 8 i + 7 give the addresses of matrix i's rows.
BARECUDA_DEVICE void ldmatrix(uint32_t (&to)[4], uint32_t address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(address)
               : "memory");
}

/// Like `ldmatrix`, but each matrix arrives transposed.
BARECUDA_DEVICE void ldmatrix_transposed(uint32_t (&to)[4], uint32_t address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(address)
               : "memory");
}

#if __CUDA_ARCH__ >= 900
/// Stores four matrices to shared memory, with addresses as for `ldmatrix`. It needs sm_90.
BARECUDA_DEVICE void stmatrix(uint32_t address, uint32_t m0, uint32_t m1, uint32_t m2, uint32_t m3) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(m0),
               "r"(m1), "r"(m2), "r"(m3)
               : "memory");
}
#endif

#define BARECUDA_MMA(shape_and_types)                                                                        \
  asm("mma.sync.aligned." shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)                                                           \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

/// d += a b, for 16 rows and 8 columns over 32 bytes of k. The rows of `b0` and `b1` are B's columns, and
/// they hold the two halves of k. Lane l's accumulators lie in columns 2 (l % 4) and the next: `x` and `y` in
/// row l / 4, `z` and `w` eight rows below. `float` multiplies as TF32; it and `BFloat16` need sm_80.
template <Number T>
BARECUDA_DEVICE void mma(float4& d, const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, float>) BARECUDA_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
  if constexpr (std::is_same_v<T, Half>) BARECUDA_MMA("m16n8k16.row.col.f32.f16.f16.f32");
  if constexpr (std::is_same_v<T, BFloat16>) BARECUDA_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
#elif defined(__CUDA_ARCH__)
  static_assert(std::is_same_v<T, Half>, "TF32 and BF16 need sm_80");
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
        : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half == 0 ? b0 : b1));
  }
#endif
}

#undef BARECUDA_MMA

}  // namespace barecuda::device
