#include "stand_ins.hpp"

#include <barecuda/dtype.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/signatures.hpp"

namespace resnet {
namespace {

using barecuda::testing::Grid;

template <class T>
float sample(const void* in, Planes p, int plane, int y, int x, int z) {
  return static_cast<float>(static_cast<const T*>(in)[((plane * p.height + y) * p.width + x) * p.depth + z]);
}

template <class T>
void max_pool_on_host(const Grid& grid, const void* in, void* out, Planes p, int lanes) {
  const int height = (p.height + 1) / 2, width = (p.width + 1) / 2;
  const int outputs =
      std::min(p.count * height * width * p.depth, static_cast<int>(grid.thread_count()) * lanes);
  for (int i = 0; i < outputs; ++i) {
    const int pixel = i / p.depth, x = pixel % width * 2, y = pixel / width % height * 2;
    float largest = -INFINITY;
    for (int row = std::max(y - 1, 0); row < std::min(y + 2, p.height); ++row) {
      for (int column = std::max(x - 1, 0); column < std::min(x + 2, p.width); ++column) {
        largest = std::max(largest, sample<T>(in, p, pixel / width / height, row, column, i % p.depth));
      }
    }
    static_cast<T*>(out)[i] = T(largest);
  }
}

template <class T>
void mean_pool_on_host(const Grid& grid, const void* in, void* out, Planes p) {
  for (int i = 0; i < std::min(p.count * p.depth, static_cast<int>(grid.thread_count())); ++i) {
    float sum = 0;
    for (int pixel = 0; pixel < p.height * p.width; ++pixel)
      sum += sample<T>(in, p, i / p.depth, 0, pixel, i % p.depth);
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

template <class T>
void define_pools(const barecuda::testing::Simulator& simulator) {
  const std::string type(to_string(barecuda::dtype_of<T>));
  simulator.define<MaxPool>("max_pool_" + type, max_pool_on_host<T>);
  simulator.define<MeanPool>("mean_pool_" + type, mean_pool_on_host<T>);
}

}  // namespace

void define_stand_ins(const barecuda::testing::Simulator& simulator) {
  define_pools<float>(simulator);
  define_pools<barecuda::Half>(simulator);
  define_pools<barecuda::BFloat16>(simulator);
  simulator.define<Softmax>("softmax", softmax_on_host);
}

}  // namespace resnet
