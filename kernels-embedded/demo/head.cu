#include "entries.hpp"

template <class Combine>
static __device__ float across_warp(float value, Combine combine) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value = combine(value, __shfl_xor_sync(~0U, value, lanes));
  return value;
}

static __device__ float warp_sum(float value) {
  return across_warp(value, [](float a, float b) { return a + b; });
}

__global__ void barecuda_demo_row_means(float* means, const float* rows, int width) {
  const float* row = rows + size_t{blockIdx.x} * width;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) sum += row[i];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) means[blockIdx.x] = sum / width;
}

__global__ void barecuda_demo_softmax(float* rows, int width) {
  float* row = rows + size_t{blockIdx.x} * width;
  float peak = -INFINITY;
  for (int i = threadIdx.x; i < width; i += 32) peak = fmaxf(peak, row[i]);
  peak = across_warp(peak, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) sum += row[i] = expf(row[i] - peak);
  sum = warp_sum(sum);
  for (int i = threadIdx.x; i < width; i += 32) row[i] /= sum;
}

__global__ void barecuda_demo_add(float* y, const float* x, int count, float scale) {
  if (threadIdx.x < count) y[threadIdx.x] += scale * x[threadIdx.x];
}
