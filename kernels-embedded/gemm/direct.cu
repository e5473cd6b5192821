// The kernels that stage no tiles. They depend on the stored type alone, and always multiply in FP32.
#include "direct.cuh"
#include "reduce.cuh"

using namespace barecuda::gemm;

#define BARECUDA_KERNEL(name, threads, ...) \
  BARECUDA_DEPENDENT_ENTRY(name, threads)(const __grid_constant__ Problem p) { __VA_ARGS__(p); }

#define BARECUDA_GEMV_KERNEL(type, rows)                                                  \
  BARECUDA_DEPENDENT_ENTRY(type##_gemv_##rows, gemv_threads,                              \
                           gemv_blocks_per_sm(rows))(const __grid_constant__ Problem p) { \
    gemv<Scalar::type, rows>(p);                                                          \
  }

#define BARECUDA_REDUCE_KERNEL(type)                                                                     \
  BARECUDA_DEPENDENT_ENTRY(type##_reduce, elementwise_threads)(const __grid_constant__ Problem p,        \
                                                               const __grid_constant__ Reduction plan) { \
    reduce<Scalar::type>(p, plan);                                                                       \
  }

#define BARECUDA_DIRECT_KERNELS(type)                                           \
  BARECUDA_GEMV_KERNEL(type, 1)                                                 \
  BARECUDA_GEMV_KERNEL(type, 4)                                                 \
  BARECUDA_KERNEL(type##_depthwise, depthwise_threads, depthwise<Scalar::type>) \
  BARECUDA_REDUCE_KERNEL(type)

BARECUDA_DIRECT_KERNELS(f32)
BARECUDA_DIRECT_KERNELS(f16)
#if __CUDA_ARCH__ >= 800
BARECUDA_DIRECT_KERNELS(bf16)
#endif

BARECUDA_DEPENDENT_ENTRY(repack_4, elementwise_threads)(const __grid_constant__ Repacks jobs) {
  repack<Scalar::f32>(blockIdx.y == 0 ? jobs.first : jobs.second);
}

BARECUDA_DEPENDENT_ENTRY(repack_2, elementwise_threads)(const __grid_constant__ Repacks jobs) {
  repack<Scalar::f16>(blockIdx.y == 0 ? jobs.first : jobs.second);
}
