#pragma once

#ifdef __CUDACC__
#define DEMO_ENTRY extern "C" __global__
#else
#define DEMO_ENTRY
#endif

// One warp a row: launch `rows` blocks of 32 threads.
DEMO_ENTRY void barecuda_demo_row_means(float* means, const float* rows, int width);
DEMO_ENTRY void barecuda_demo_softmax(float* rows, int width);

/// y += scale * x, in one block: the cheapest kernel that still has a result for `bench launch` to check.
DEMO_ENTRY void barecuda_demo_add(float* y, const float* x, int count, float scale);

#undef DEMO_ENTRY
