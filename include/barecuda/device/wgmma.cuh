// Hopper's warpgroup matrix instruction, which needs sm_90a. A warpgroup is four warps, of which the first
// has an index that is a multiple of four. All of them must call each function here.
//
// `wgmma<T>(d, a, b)` starts d += a b for 64 rows, over 32 bytes of k. `d` has 8 to 128 accumulators, in
// steps of 8, for twice as many columns. Warp w holds rows 16 w to 16 w + 15, laid out as a row of `mma`
// tiles. `b` is a descriptor, and `a` is one or a fragment in registers, as for `mma`. `float` multiplies as
// TF32. `wgmma<T, false>` starts d = a b. `wgmma<T, Add, true>` takes a 16-bit B whose rows run along the
// columns.
#pragma once

#include <barecuda/device/numbers.cuh>

namespace barecuda::device {

inline constexpr int warpgroup_size = 4 * warp_size;  ///< The threads of a warpgroup.

/// Describes a tile in shared memory whose rows are `row_bytes` (64 or 128) long, with that swizzle. The tile
/// starts on a multiple of eight rows. A transposed B that is wider than a row goes on in further such tiles,
/// `panel_bytes` apart.
BARECUDA_DEVICE uint64_t wgmma_descriptor(uint32_t address, int row_bytes, int panel_bytes = 16) {
  const uint32_t swizzle = row_bytes == 128 ? 1 : 2;
  const uint32_t eight_rows = 8 * row_bytes / 16;
  return uint64_t{swizzle << 30 | eight_rows} << 32 | static_cast<uint32_t>(panel_bytes) / 16 << 16 |
         (address & 0x3ffff) / 16;
}

/// The descriptor of what lies `chunks` times 16 bytes further on, along a row or by multiples of eight rows.
BARECUDA_DEVICE uint64_t advance_descriptor(uint64_t descriptor, int chunks) {
  return (descriptor & 0xffffffff00000000U) | static_cast<uint32_t>(descriptor + chunks);
}

/// Must come between any other access to a product's registers and the `wgmma` that uses them.
BARECUDA_DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Closes a group of the products started so far.
BARECUDA_DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits until at most the last `Pending` groups are running.
template <int Pending>
BARECUDA_DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Stops the compiler from moving uses of these registers across the asynchronous instructions nearby.
template <int Count>
BARECUDA_DEVICE void fence_registers(float (&values)[Count]) {
#pragma unroll
  for (float& value : values) asm volatile("" : "+f"(value)::"memory");
}

/// The same fence, for a fragment of A.
template <int Count>
BARECUDA_DEVICE void fence_registers(uint32_t (&values)[Count]) {
#pragma unroll
  for (uint32_t& value : values) asm volatile("" : "+r"(value)::"memory");
}

/// Lowers each thread of this warpgroup to `Count` registers, and frees the rest for the block's other
/// warpgroups (`setmaxnreg`). `Count` is a multiple of 8 from 24 to 256, and the entry needs both launch
/// bounds.
template <int Count>
BARECUDA_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

/// Raises each thread of this warpgroup to `Count` registers. It waits until `shrink_registers` has freed
/// enough, and has the same rules.
template <int Count>
BARECUDA_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

// Inline assembly needs every accumulator spelt out, and the numbers of the operands that follow them.
// clang-format off
#define BARECUDA_NAMES_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define BARECUDA_NAMES_16 BARECUDA_NAMES_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define BARECUDA_NAMES_24 BARECUDA_NAMES_16 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define BARECUDA_NAMES_32 BARECUDA_NAMES_24 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define BARECUDA_NAMES_40 BARECUDA_NAMES_32 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define BARECUDA_NAMES_48 BARECUDA_NAMES_40 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define BARECUDA_NAMES_56 BARECUDA_NAMES_48 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define BARECUDA_NAMES_64 BARECUDA_NAMES_56 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define BARECUDA_NAMES_72 BARECUDA_NAMES_64 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define BARECUDA_NAMES_80 BARECUDA_NAMES_72 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define BARECUDA_NAMES_88 BARECUDA_NAMES_80 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define BARECUDA_NAMES_96 BARECUDA_NAMES_88 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define BARECUDA_NAMES_104 BARECUDA_NAMES_96 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define BARECUDA_NAMES_112 BARECUDA_NAMES_104 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define BARECUDA_NAMES_120 BARECUDA_NAMES_112 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define BARECUDA_NAMES_128 BARECUDA_NAMES_120 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define BARECUDA_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define BARECUDA_EIGHT(i) BARECUDA_FOUR(i), BARECUDA_FOUR((i) + 4)
#define BARECUDA_ACCUMULATORS_8 BARECUDA_EIGHT(0)
#define BARECUDA_ACCUMULATORS_16 BARECUDA_ACCUMULATORS_8, BARECUDA_EIGHT(8)
#define BARECUDA_ACCUMULATORS_24 BARECUDA_ACCUMULATORS_16, BARECUDA_EIGHT(16)
#define BARECUDA_ACCUMULATORS_32 BARECUDA_ACCUMULATORS_24, BARECUDA_EIGHT(24)
#define BARECUDA_ACCUMULATORS_40 BARECUDA_ACCUMULATORS_32, BARECUDA_EIGHT(32)
#define BARECUDA_ACCUMULATORS_48 BARECUDA_ACCUMULATORS_40, BARECUDA_EIGHT(40)
#define BARECUDA_ACCUMULATORS_56 BARECUDA_ACCUMULATORS_48, BARECUDA_EIGHT(48)
#define BARECUDA_ACCUMULATORS_64 BARECUDA_ACCUMULATORS_56, BARECUDA_EIGHT(56)
#define BARECUDA_ACCUMULATORS_72 BARECUDA_ACCUMULATORS_64, BARECUDA_EIGHT(64)
#define BARECUDA_ACCUMULATORS_80 BARECUDA_ACCUMULATORS_72, BARECUDA_EIGHT(72)
#define BARECUDA_ACCUMULATORS_88 BARECUDA_ACCUMULATORS_80, BARECUDA_EIGHT(80)
#define BARECUDA_ACCUMULATORS_96 BARECUDA_ACCUMULATORS_88, BARECUDA_EIGHT(88)
#define BARECUDA_ACCUMULATORS_104 BARECUDA_ACCUMULATORS_96, BARECUDA_EIGHT(96)
#define BARECUDA_ACCUMULATORS_112 BARECUDA_ACCUMULATORS_104, BARECUDA_EIGHT(104)
#define BARECUDA_ACCUMULATORS_120 BARECUDA_ACCUMULATORS_112, BARECUDA_EIGHT(112)
#define BARECUDA_ACCUMULATORS_128 BARECUDA_ACCUMULATORS_120, BARECUDA_EIGHT(120)

#define BARECUDA_WGMMA(columns, count, types, operands, ...)                                        \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns types " {" BARECUDA_NAMES_##count "}, " \
               operands ";" : BARECUDA_ACCUMULATORS_##count : __VA_ARGS__, "n"(int{Add}), "n"(int{TransposeB}))

#define BARECUDA_WGMMA_TYPES(columns, count, operands, transposes, ...)                   \
  static_assert(Number16<T> || !TransposeB);                                              \
  if constexpr (std::is_same_v<T, float>)                                                 \
    BARECUDA_WGMMA(columns, count, "k8.f32.tf32.tf32", operands, __VA_ARGS__);            \
  if constexpr (std::is_same_v<T, Half>)                                                  \
    BARECUDA_WGMMA(columns, count, "k16.f32.f16.f16", operands transposes, __VA_ARGS__);  \
  if constexpr (std::is_same_v<T, BFloat16>)                                              \
    BARECUDA_WGMMA(columns, count, "k16.f32.bf16.bf16", operands transposes, __VA_ARGS__)

#define BARECUDA_WGMMA_WIDTH(columns, n0, n1, n2, n3, n4, n5, n6)                                       \
  template <Number T, bool Add = true, bool TransposeB = false>                                         \
  BARECUDA_DEVICE void wgmma(float (&d)[n0], uint64_t a, uint64_t b) {                                  \
    BARECUDA_WGMMA_TYPES(columns, n0, "%" #n0 ", %" #n1 ", %" #n2 ", 1, 1", ", 0, %" #n3,               \
                         "l"(a), "l"(b));                                                               \
  }                                                                                                     \
  template <Number T, bool Add = true, bool TransposeB = false>                                         \
  BARECUDA_DEVICE void wgmma(float (&d)[n0], const uint32_t (&a)[4], uint64_t b) {                      \
    BARECUDA_WGMMA_TYPES(columns, n0,                                                                   \
                         "{%" #n0 ", %" #n1 ", %" #n2 ", %" #n3 "}, %" #n4 ", %" #n5 ", 1, 1", ", %" #n6, \
                         "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                           \
  }

BARECUDA_WGMMA_WIDTH(16, 8, 9, 10, 11, 12, 13, 14)
BARECUDA_WGMMA_WIDTH(32, 16, 17, 18, 19, 20, 21, 22)
BARECUDA_WGMMA_WIDTH(48, 24, 25, 26, 27, 28, 29, 30)
BARECUDA_WGMMA_WIDTH(64, 32, 33, 34, 35, 36, 37, 38)
BARECUDA_WGMMA_WIDTH(80, 40, 41, 42, 43, 44, 45, 46)
BARECUDA_WGMMA_WIDTH(96, 48, 49, 50, 51, 52, 53, 54)
BARECUDA_WGMMA_WIDTH(112, 56, 57, 58, 59, 60, 61, 62)
BARECUDA_WGMMA_WIDTH(128, 64, 65, 66, 67, 68, 69, 70)
BARECUDA_WGMMA_WIDTH(144, 72, 73, 74, 75, 76, 77, 78)
BARECUDA_WGMMA_WIDTH(160, 80, 81, 82, 83, 84, 85, 86)
BARECUDA_WGMMA_WIDTH(176, 88, 89, 90, 91, 92, 93, 94)
BARECUDA_WGMMA_WIDTH(192, 96, 97, 98, 99, 100, 101, 102)
BARECUDA_WGMMA_WIDTH(208, 104, 105, 106, 107, 108, 109, 110)
BARECUDA_WGMMA_WIDTH(224, 112, 113, 114, 115, 116, 117, 118)
BARECUDA_WGMMA_WIDTH(240, 120, 121, 122, 123, 124, 125, 126)
BARECUDA_WGMMA_WIDTH(256, 128, 129, 130, 131, 132, 133, 134)
// clang-format on

}  // namespace barecuda::device
