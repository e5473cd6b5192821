#include "stand_ins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/encoder.hpp"

namespace embed {
namespace {

using barecuda::testing::Grid;
using Index = std::ptrdiff_t;

template <class T, class Load>
void normalise_row(T* out, const T* gamma, const T* beta, int width, float epsilon, const Load& load) {
  float mean = 0;
  float variance = 0;
  for (int i = 0; i < width; ++i) mean += load(i) / float(width);
  for (int i = 0; i < width; ++i) variance += (load(i) - mean) * (load(i) - mean) / float(width);
  for (int i = 0; i < width; ++i) {
    out[i] = T((load(i) - mean) / std::sqrt(variance + epsilon) * float(gamma[i]) + float(beta[i]));
  }
}

template <class T>
void embed_tokens(const Grid& grid, T* out, const int* requests, int pitch, const T* words,
                  const T* positions, const T* segments, const T* gamma, const T* beta, int width,
                  float epsilon) {
  for (Index sequence = 0; sequence < grid.blocks[1]; ++sequence, requests += pitch) {
    for (Index at = 0; at < grid.blocks[0]; ++at, out += width) {
      const Index token = at < requests[0] ? requests[1 + at] : 0;
      normalise_row(out, gamma, beta, width, epsilon, [&](int i) {
        return float(words[token * width + i]) + float(segments[i]) + float(positions[at * width + i]);
      });
    }
  }
}

template <class T>
void add_norm(const Grid& grid, T* x, const T* update, const T* gamma, const T* beta, int width,
              float epsilon) {
  for (Index row = 0; row < grid.blocks[0]; ++row, x += width, update += width) {
    normalise_row(x, gamma, beta, width, epsilon, [&](int i) { return float(x[i]) + float(update[i]); });
  }
}

template <class T>
void masked_softmax(const Grid& grid, T* weights, const float* scores, const int* requests, int pitch,
                    int rows, int length) {
  for (Index sequence = 0; sequence < grid.blocks[1]; ++sequence, requests += pitch) {
    const int count = requests[0];
    for (int row = 0; row < rows; ++row, weights += length, scores += length) {
      const float top = *std::max_element(scores, scores + count);
      float sum = 0;
      for (int i = 0; i < count; ++i) sum += std::exp(scores[i] - top);
      for (int i = 0; i < length; ++i) weights[i] = T(i < count ? std::exp(scores[i] - top) / sum : 0);
    }
  }
}

template <class T>
void mean_pool(const Grid& grid, float* vectors, const T* x, const int* requests, int pitch, int length,
               int width) {
  for (Index sequence = 0; sequence < grid.blocks[0]; ++sequence, vectors += width, requests += pitch) {
    std::fill_n(vectors, width, 0.0F);
    for (Index at = 0; at < requests[0]; ++at) {
      for (int i = 0; i < width; ++i) vectors[i] += float(x[(sequence * length + at) * width + i]);
    }
    const float norm = std::sqrt(std::inner_product(vectors, vectors + width, vectors, 0.0F));
    for (int i = 0; i < width; ++i) vectors[i] /= std::max(norm, 1e-12F);
  }
}

template <class T>
void define_for(const barecuda::testing::Simulator& simulator, const std::string& suffix) {
  simulator.define<kernels::Embed<T>>("embed_tokens" + suffix, embed_tokens<T>);
  simulator.define<kernels::AddNorm<T>>("add_norm" + suffix, add_norm<T>);
  simulator.define<kernels::Softmax<T>>("masked_softmax" + suffix, masked_softmax<T>);
  simulator.define<kernels::Pool<T>>("mean_pool" + suffix, mean_pool<T>);
}

}  // namespace

void define_stand_ins(const barecuda::testing::Simulator& simulator) {
  define_for<float>(simulator, "_f32");
  define_for<barecuda::Half>(simulator, "_f16");
}

}  // namespace embed
