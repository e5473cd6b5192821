#pragma once

#include <barecuda/barecuda.hpp>
#include <vector>

#include "kernels/saxpy.cuh"

namespace bc = barecuda;

/// a x + 1, computed on the GPU.
inline std::vector<float> compute(const bc::Gpu& gpu, const bc::Module& blas, float a,
                                  const std::vector<float>& host_x) {
  const auto kernel = blas.kernel<decltype(saxpy)>("saxpy");
  const auto x = bc::DeviceTensor<float>::upload(gpu, host_x);
  const auto y = bc::DeviceTensor<float>::uninitialized(gpu, x.shape());
  y.fill(gpu, 1.0F);
  kernel.launch(gpu, {.grid = bc::blocks_for(x.size(), 256), .block = 256}, a, x, y, x.size());
  return y.download(gpu);
}
