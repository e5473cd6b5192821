// nvcc -std=c++20 -rdc=true main.cpp before.cu kernels/resize.cu kernels/normalize.cu -o before
#include <stdexcept>

#include "kernels/vision.cuh"
#include "preprocess.hpp"

static void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::vector<float> preprocess(const Picture& picture, int side) {
  check(cudaSetDevice(0));
  check(cudaMemcpyToSymbol(vision::luma_weights, luma.data(), sizeof luma));

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  cudaResourceDesc resource{.resType = cudaResourceTypeArray};
  check(cudaMallocArray(&resource.res.array.array, &format, picture.width, picture.height));
  check(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, picture.bytes.data(), 4 * picture.width,
                            4 * picture.width, picture.height, cudaMemcpyHostToDevice));
  const cudaTextureDesc sampling{.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp},
                                 .filterMode = cudaFilterModeLinear,
                                 .readMode = cudaReadModeNormalizedFloat,
                                 .normalizedCoords = 1};
  cudaTextureObject_t image = 0;
  check(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));

  __half2* rows = nullptr;
  check(cudaMalloc(&rows, side * side * sizeof(__half)));
  vision::resize<<<side, 128>>>(image, rows, side / 2);
  vision::normalize<128><<<side, 128>>>(image, rows, side / 2);
  check(cudaGetLastError());

  std::vector<__half> halves(side * side);
  check(cudaMemcpy(halves.data(), rows, side * side * sizeof(__half), cudaMemcpyDeviceToHost));
  check(cudaFree(rows));
  check(cudaDestroyTextureObject(image));
  check(cudaFreeArray(resource.res.array.array));
  return {halves.begin(), halves.end()};
}
