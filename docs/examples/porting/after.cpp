#include <barecuda/runtime.hpp>
#include <barecuda/tensor.hpp>
#include <barecuda/texture.hpp>

#include "preprocess.hpp"
#include "vision_kernels.hpp"

namespace bc = barecuda;

std::vector<float> preprocess(const Picture& picture, int side) {
  const auto options = bc::Options::from_environment();
  const auto gpu = bc::Runtime<VisionKernels>::open(0, bc::Profile::driver_only(), options);
  const bc::Module module = gpu.load(VisionKernels::vision);
  module.global<float>("vision::luma_weights").copy_from(gpu, luma);

  const bc::Shape shape{picture.height, picture.width, 4};
  const auto pixels = bc::DeviceTensor<std::uint8_t>::upload(gpu, picture.bytes, shape);
  const bc::TextureOptions sampling{.channels = 4,
                                    .filter = bc::TextureFilter::linear,
                                    .normalized_coordinates = true,
                                    .normalized_values = true};
  const auto image = bc::Texture::copy_of(gpu, pixels, sampling);

  using RowKernel = void(unsigned long long, bc::Half*, int);
  const auto rows = bc::DeviceTensor<bc::Half>::uninitialized(gpu, {side, side});
  const bc::Launch launch{.grid = side, .block = 128};
  module.kernel<RowKernel>("vision::resize<__half2>").launch(gpu, launch, image, rows, side / 2);
  module.kernel<RowKernel>("vision::normalize<128>").launch(gpu, launch, image, rows, side / 2);

  const std::vector<bc::Half> halves = rows.download(gpu);
  return {halves.begin(), halves.end()};
}
