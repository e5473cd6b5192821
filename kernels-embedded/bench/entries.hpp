#pragma once

#ifdef __CUDACC__
#define BENCH_ENTRY extern "C" __global__
#else
#define BENCH_ENTRY
#endif

// One warp a row: launch `rows` blocks of 32 threads.
BENCH_ENTRY void barecuda_bench_row_means(float* means, const float* rows, int width);

/// y += scale * x, in one block: the cheapest kernel that still has a result for `bench launch` to check.
BENCH_ENTRY void barecuda_bench_add(float* y, const float* x, int count, float scale);

#undef BENCH_ENTRY
