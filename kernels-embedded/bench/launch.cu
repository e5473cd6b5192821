// The plain kernels whose launches `bench launch` times.
#include <barecuda/device/reduce.cuh>

#include "entries.hpp"

__global__ void barecuda_bench_row_means(float* means, const float* rows, int width) {
  const float* row = rows + size_t{blockIdx.x} * width;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) sum += row[i];
  sum = barecuda::device::warp_reduce(sum, barecuda::device::Sum{});
  if (threadIdx.x == 0) means[blockIdx.x] = sum / width;
}

__global__ void barecuda_bench_add(float* y, const float* x, int count, float scale) {
  if (threadIdx.x < count) y[threadIdx.x] += scale * x[threadIdx.x];
}
