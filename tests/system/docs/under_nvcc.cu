// The public headers compile under nvcc, where a kernel's own declaration gives its signature.

#include <cuda_fp16.h>

#include <barecuda/barecuda.hpp>

extern "C" __global__ void clear(__half* values, const barecuda::GridSize* grid, int count) {
  barecuda::for_each_block(*grid, [&](uint3 block) {
    if (block.x < count) values[block.x] = __half(0.0F);
  });
}

extern "C" __global__ void shift(float4* values, __half by, __half2 pair, float4 vector) {
  values->x = __half2float(by + pair.x) + vector.x;
}

void launch_shift(const barecuda::Gpu& gpu, const barecuda::Module& image) {
  const auto values = barecuda::DeviceTensor<float4>::uninitialized(gpu, {1});
  const auto kernel = image.kernel<decltype(shift)>("shift");
  kernel.launch(gpu, {}, values, barecuda::Half(1.0F), __floats2half2_rn(1, 2), make_float4(1, 2, 3, 4));
  kernel.launch(gpu, {}, values, 1.0F, __half2(), float4());
}

void launch_clear(const barecuda::Gpu& gpu, const barecuda::Module& image) {
  const auto values = barecuda::DeviceTensor<barecuda::Half>::uninitialized(gpu, {8});
  const auto grid = barecuda::DeviceTensor<barecuda::GridSize>::zeros(gpu, {1});
  image.kernel<decltype(clear)>("clear").launch(gpu, {.grid = 2}, values, grid, values.size());
}
