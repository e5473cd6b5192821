// Hopper's warpgroup matrix instruction, for each width that the kernels use.
#pragma once

#include "ptx.cuh"

namespace barecuda::gemm {

/// Describes a swizzled tile in shared memory whose rows run along k and are `row_bytes` (64 or 128) long.
BARECUDA_DEVICE std::uint64_t tile_descriptor(uint32_t address, int row_bytes) {
  const uint32_t swizzle = row_bytes == 128 ? 1 : 2;
  const uint32_t eight_rows = 8 * row_bytes / 16;
  return std::uint64_t{swizzle << 30 | eight_rows} << 32 | 1U << 16 | (address & 0x3ffff) / 16;
}

BARECUDA_DEVICE std::uint64_t moved(std::uint64_t descriptor, int vectors) {
  return (descriptor & 0xffffffff00000000U) | static_cast<uint32_t>(descriptor + vectors);
}

BARECUDA_DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
BARECUDA_DEVICE void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int kPending>
BARECUDA_DEVICE void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Stops the compiler from moving uses of these registers across the asynchronous instructions nearby.
template <int kCount>
BARECUDA_DEVICE void pin(float (&values)[kCount]) {
#pragma unroll
  for (float& value : values) asm volatile("" : "+f"(value)::"memory");
}

// Inline assembly needs every accumulator register spelt out.
// clang-format off
#define BARECUDA_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define BARECUDA_NAMES_32 BARECUDA_NAMES_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define BARECUDA_NAMES_48 BARECUDA_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define BARECUDA_NAMES_64 BARECUDA_NAMES_48 \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define BARECUDA_NAMES_80 BARECUDA_NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define BARECUDA_NAMES_96 BARECUDA_NAMES_80 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define BARECUDA_NAMES_112 BARECUDA_NAMES_96 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"
#define BARECUDA_NAMES_128 BARECUDA_NAMES_112 \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define BARECUDA_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define BARECUDA_SIXTEEN(i) \
  BARECUDA_FOUR(i), BARECUDA_FOUR((i) + 4), BARECUDA_FOUR((i) + 8), BARECUDA_FOUR((i) + 12)
#define BARECUDA_SUMS_16 BARECUDA_SIXTEEN(0)
#define BARECUDA_SUMS_32 BARECUDA_SUMS_16, BARECUDA_SIXTEEN(16)
#define BARECUDA_SUMS_48 BARECUDA_SUMS_32, BARECUDA_SIXTEEN(32)
#define BARECUDA_SUMS_64 BARECUDA_SUMS_48, BARECUDA_SIXTEEN(48)
#define BARECUDA_SUMS_96 BARECUDA_SUMS_64, BARECUDA_SIXTEEN(64), BARECUDA_SIXTEEN(80)
#define BARECUDA_SUMS_128 BARECUDA_SUMS_96, BARECUDA_SIXTEEN(96), BARECUDA_SIXTEEN(112)

#define BARECUDA_WGMMA(columns, count, types, operands, ...)                                   \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns types " {" BARECUDA_NAMES_##count "}, " \
               operands ";" : BARECUDA_SUMS_##count : __VA_ARGS__)

/// d += a b over 32 bytes of k, with both tiles in shared memory.
#define BARECUDA_SHARED_PRODUCT(columns, count, tiles)                                         \
  template <Scalar kType>                                                                      \
  BARECUDA_DEVICE void wgmma(float (&d)[count], std::uint64_t a, std::uint64_t b) {            \
    if constexpr (kType == Scalar::f32)                                                        \
      BARECUDA_WGMMA(columns, count, "k8.f32.tf32.tf32", tiles ", 1, 1, 1", "l"(a), "l"(b));   \
    if constexpr (kType == Scalar::f16)                                                        \
      BARECUDA_WGMMA(columns, count, "k16.f32.f16.f16", tiles ", 1, 1, 1, 0, 0", "l"(a), "l"(b)); \
    if constexpr (kType == Scalar::bf16)                                                       \
      BARECUDA_WGMMA(columns, count, "k16.f32.bf16.bf16", tiles ", 1, 1, 1, 0, 0", "l"(a), "l"(b)); \
  }

/// The same in TF32 with a in registers; without `kAdd`, d = a b.
#define BARECUDA_REGISTER_PRODUCT(columns, count, operands)                                    \
  template <bool kAdd>                                                                         \
  BARECUDA_DEVICE void wgmma(float (&d)[count], const uint32_t (&a)[4], std::uint64_t b) {     \
    BARECUDA_WGMMA(columns, count, "k8.f32.tf32.tf32", operands ", 1, 1",                      \
                   "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int{kAdd}));        \
  }

BARECUDA_SHARED_PRODUCT(32, 16, "%16, %17")
BARECUDA_SHARED_PRODUCT(64, 32, "%32, %33")
BARECUDA_SHARED_PRODUCT(96, 48, "%48, %49")
BARECUDA_SHARED_PRODUCT(128, 64, "%64, %65")
BARECUDA_SHARED_PRODUCT(192, 96, "%96, %97")
BARECUDA_SHARED_PRODUCT(256, 128, "%128, %129")
BARECUDA_REGISTER_PRODUCT(32, 16, "{%16, %17, %18, %19}, %20, %21")
BARECUDA_REGISTER_PRODUCT(64, 32, "{%32, %33, %34, %35}, %36, %37")
BARECUDA_REGISTER_PRODUCT(96, 48, "{%48, %49, %50, %51}, %52, %53")
BARECUDA_REGISTER_PRODUCT(128, 64, "{%64, %65, %66, %67}, %68, %69")
// clang-format on

}  // namespace barecuda::gemm
