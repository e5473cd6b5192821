#pragma once

#ifdef __CUDACC__
#define ENTRY extern "C" __global__
#else
#define ENTRY
#endif

struct Pair {
  const float* first;
  const float* second;
};

/// y = a * x.
ENTRY void scale(float* y, const float* x, float a, int n);
ENTRY void add_pair(float* out, Pair pair);
/// Takes 1 from `left`, and adds 1 to `passes`.
ENTRY void count_down(int* left, int* passes);

#undef ENTRY
