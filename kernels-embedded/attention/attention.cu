// The entries for one element type, ELEMENT. Each is named after its unit, its rows and the most depth it
// takes. src/ops/attention/choose.cpp has the same lists.
#include "combine.cuh"
#include "tiled.cuh"

using namespace barecuda;
using namespace barecuda::attention;

#define JOIN(type, name) attention_##type##_##name
#define NAME(type, name) JOIN(type, name)
#define ENTRY(...) BARECUDA_DEPENDENT_ENTRY(__VA_ARGS__)

// clang-format off
#define TILED_ENTRY(name, Products, ...)                                                                 \
  ENTRY(NAME(TYPE, name), tiled_threads, __VA_ARGS__.blocks_per_sm)(const __grid_constant__ Problem p) { \
    attend<ELEMENT, __VA_ARGS__, Products<ELEMENT, __VA_ARGS__>>(p);                                     \
  }
#define MMA_ENTRY(rows, depth)                                                                           \
  TILED_ENTRY(mma_##rows##x##depth, MmaProducts, mma_tile(rows, depth, __CUDA_ARCH__ >= 800))
#define FMA_ENTRY(rows, depth)                                                                           \
  TILED_ENTRY(fma_##rows##x##depth, FmaProducts, fma_tile(rows, depth, sizeof(ELEMENT)))

#define HOPPER_ENTRY(depth)                                                                              \
  ENTRY(NAME(TYPE, wgmma_##depth), hopper_threads(hopper_max_warpgroups(depth)), 1)(                     \
      const __grid_constant__ HopperArguments<TmaDescriptor> arguments) {                                \
    attend_on_hopper<ELEMENT, depth>(arguments);                                                         \
  }
// clang-format on

ENTRY(NAME(TYPE, combine), combine_threads)(const __grid_constant__ Combination c) { combine<ELEMENT>(c); }

#if !defined(TENSOR_CORES_FROM) || __CUDA_ARCH__ < TENSOR_CORES_FROM
FMA_ENTRY(16, 32)
FMA_ENTRY(16, 64)
FMA_ENTRY(16, 128)
FMA_ENTRY(32, 256)
FMA_ENTRY(64, 32)
FMA_ENTRY(64, 64)
FMA_ENTRY(64, 128)
#else
MMA_ENTRY(16, 64)
MMA_ENTRY(16, 128)
#if __CUDA_ARCH__ >= 800
MMA_ENTRY(16, 256)
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper.cuh"
HOPPER_ENTRY(48)
HOPPER_ENTRY(64)
HOPPER_ENTRY(96)
HOPPER_ENTRY(128)
HOPPER_ENTRY(192)
HOPPER_ENTRY(256)
#else
MMA_ENTRY(64, 64)
MMA_ENTRY(64, 128)
MMA_ENTRY(64, 256)
MMA_ENTRY(128, 64)
#if __CUDA_ARCH__ >= 800
MMA_ENTRY(64, 192)
MMA_ENTRY(128, 32)
MMA_ENTRY(128, 48)
#endif
#if __CUDA_ARCH__ == 800  // On Blackwell they would spill, and an RTX 50 could hold only one block of them.
MMA_ENTRY(128, 96)
MMA_ENTRY(128, 128)
#endif
#endif
#endif
