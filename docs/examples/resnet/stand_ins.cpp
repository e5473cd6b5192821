#include "stand_ins.hpp"

#include <barecuda/half.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "kernels/signatures.hpp"

namespace resnet {
namespace {

using barecuda::testing::Grid;

template <class T>
T sample(const void* in, Planes p, int plane, int y, int x, int z) {
  return static_cast<const T*>(in)[((plane * p.height + y) * p.width + x) * p.depth + z];
}

template <class T>
void max_pool_on_host(const Grid& grid, const void* in, void* out, Planes p, int lanes) {
  const int height = (p.height + 1) / 2, width = (p.width + 1) / 2;
  const int outputs =
      std::min(p.count * height * width * p.depth, static_cast<int>(grid.thread_count()) * lanes);
  for (int i = 0; i < outputs; ++i) {
    const int pixel = i / p.depth, x = pixel % width * 2, y = pixel / width % height * 2;
    T largest = std::numeric_limits<T>::min();
    for (int row = std::max(y - 1, 0); row < std::min(y + 2, p.height); ++row) {
      for (int column = std::max(x - 1, 0); column < std::min(x + 2, p.width); ++column) {
        largest = std::max(largest, sample<T>(in, p, pixel / width / height, row, column, i % p.depth));
      }
    }
    static_cast<T*>(out)[i] = largest;
  }
}

template <class T>
void mean_pool_on_host(const Grid& grid, const void* in, void* out, Planes p) {
  for (int i = 0; i < std::min(p.count * p.depth, static_cast<int>(grid.thread_count())); ++i) {
    float sum = 0;
    for (int pixel = 0; pixel < p.height * p.width; ++pixel)
      sum += static_cast<float>(sample<T>(in, p, i / p.depth, 0, pixel, i % p.depth));
    static_cast<T*>(out)[i] = T(sum / static_cast<float>(p.height * p.width));
  }
}

void softmax_on_host(const Grid& grid, const float* logits, float* probabilities, int columns) {
  for (std::size_t row = 0; row < grid.block_count(); ++row, logits += columns, probabilities += columns) {
    const float largest = *std::max_element(logits, logits + columns);
    std::transform(logits, logits + columns, probabilities, [&](float x) { return std::exp(x - largest); });
    const float sum = std::accumulate(probabilities, probabilities + columns, 0.0F);
    std::for_each(probabilities, probabilities + columns, [&](float& x) { x /= sum; });
  }
}

}  // namespace

void define_stand_ins(const barecuda::testing::Simulator& simulator) {
  simulator.define<MaxPool>("max_pool_16", max_pool_on_host<std::int16_t>);
  simulator.define<MaxPool>("max_pool_32", max_pool_on_host<std::int32_t>);
  simulator.define<MeanPool>("mean_pool_f32", mean_pool_on_host<float>);
  simulator.define<MeanPool>("mean_pool_f16", mean_pool_on_host<barecuda::Half>);
  simulator.define<MeanPool>("mean_pool_bf16", mean_pool_on_host<barecuda::BFloat16>);
  simulator.define<Softmax>("softmax", softmax_on_host);
}

}  // namespace resnet
