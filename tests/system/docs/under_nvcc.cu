// The public headers compile under nvcc, where a kernel's own declaration gives its signature.

#include <cuda_fp16.h>

#include <barecuda/barecuda.hpp>

extern "C" __global__ void clear(__half* values, const barecuda::GridSize* grid, int count) {
  barecuda::for_each_block(*grid, [&](uint3 block) {
    if (block.x < count) values[block.x] = __half(0.0F);
  });
}

void launch_clear(const barecuda::Gpu& gpu, const barecuda::Module& image) {
  const auto values = barecuda::DeviceTensor<barecuda::Half>::uninitialized(gpu, {8});
  const auto grid = barecuda::DeviceTensor<barecuda::GridSize>::zeros(gpu, {1});
  image.kernel<decltype(clear)>("clear").launch(gpu, {.grid = 2}, values, grid, values.size());
}
