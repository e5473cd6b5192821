// Tensor-core products of BF16, summed in FP32.
#include "sixteen_bits.cuh"

using namespace barecuda::gemm;

BARECUDA_SIXTEEN_BIT_KERNELS(bf16)
