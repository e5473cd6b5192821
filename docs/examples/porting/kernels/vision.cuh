// Ordinary CUDA C++, which both versions of the program use as it is.
#pragma once

#include <cuda_fp16.h>

namespace vision {

/// The weights of red, green and blue in a pixel's brightness.
extern __constant__ float luma_weights[3];

/// In resize.cu: the brightness of the image at normalised coordinates.
__device__ float brightness(cudaTextureObject_t image, float u, float v);
/// In normalize.cu: a brightness with its gamma taken out.
__device__ float linear_light(float value);

/// Gives each block one row of `2 * pairs` pixels, in linear light.
template <class Pair>
__global__ void resize(cudaTextureObject_t image, Pair* rows, int pairs);
/// Subtracts from each row the level halfway between its own mean and the light at the image's centre.
template <int Threads>
__global__ void normalize(cudaTextureObject_t image, __half2* rows, int pairs);

}  // namespace vision
