#include "vision.cuh"

namespace vision {

__constant__ float luma_weights[3];

__device__ float brightness(cudaTextureObject_t image, float u, float v) {
  const float4 pixel = tex2D<float4>(image, u, v);
  return luma_weights[0] * pixel.x + luma_weights[1] * pixel.y + luma_weights[2] * pixel.z;
}

template <class Pair>
__global__ void resize(cudaTextureObject_t image, Pair* rows, int pairs) {
  const float v = (blockIdx.x + 0.5F) / gridDim.x;
  const auto pixel = [&](int x) { return linear_light(brightness(image, (x + 0.5F) / (2 * pairs), v)); };
  for (int i = threadIdx.x; i < pairs; i += blockDim.x)
    rows[blockIdx.x * pairs + i] = Pair(pixel(2 * i), pixel(2 * i + 1));
}

template __global__ void resize<__half2>(cudaTextureObject_t, __half2*, int);

}  // namespace vision
