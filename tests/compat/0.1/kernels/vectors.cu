#include "entries.hpp"

extern "C" {
__device__ int table[2];
}

__global__ void scale(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i];
}

__global__ void add_pair(float* out, Pair pair) { *out = *pair.first + *pair.second; }

__global__ void count_down(int* left, int* passes) {
  *left -= STEP;
  *passes += STEP;
}

#if __CUDA_ARCH__ >= 900
struct alignas(64) Map {
  unsigned long long words[16];
};

extern "C" __global__ void prefetch_map(const __grid_constant__ Map map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}
#endif
