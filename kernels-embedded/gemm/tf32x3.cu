// Products with FP32 accuracy from three TF32 tensor-core products.
#include "tiled.cuh"

using namespace barecuda::gemm;

BARECUDA_TILED_KERNEL(tf32x3, 16, 64)
BARECUDA_TILED_KERNEL(tf32x3, 64, 64)

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper.cuh"

BARECUDA_HOPPER_KERNEL(tf32x3, 32)
BARECUDA_HOPPER_KERNEL(tf32x3, 64)
BARECUDA_HOPPER_KERNEL(tf32x3, 96)
BARECUDA_HOPPER_KERNEL(tf32x3, 128)
#else
#include "pipelined.cuh"

BARECUDA_PIPELINED_KERNEL(tf32x3, 64, 64, k_major)
BARECUDA_PIPELINED_KERNEL(tf32x3, 128, 64, k_major)
#endif
