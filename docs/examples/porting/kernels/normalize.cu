#include <cub/block/block_reduce.cuh>

#include "vision.cuh"

namespace vision {

__device__ float linear_light(float value) { return value * value; }

template <int Threads>
__global__ void normalize(cudaTextureObject_t image, __half2* rows, int pairs) {
  using Reduce = cub::BlockReduce<float, Threads>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ float level;
  __half2* row = rows + blockIdx.x * pairs;
  float sum = 0;
  for (int i = threadIdx.x; i < pairs; i += Threads) sum += __low2float(row[i]) + __high2float(row[i]);
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) level = (sum / (2 * pairs) + linear_light(brightness(image, 0.5F, 0.5F))) / 2;
  __syncthreads();
  for (int i = threadIdx.x; i < pairs; i += Threads) row[i] = __hsub2(row[i], __float2half2_rn(level));
}

template __global__ void normalize<128>(cudaTextureObject_t, __half2*, int);

}  // namespace vision
