#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "kernels-embedded/demo/entries.hpp"
#include "sim/submit.hpp"

namespace barecuda::sim {
namespace {

template <class T>
std::span<T> demo_row(T* rows, std::size_t row, int width) {
  return {rows + row * static_cast<std::size_t>(width), static_cast<std::size_t>(width)};
}

void demo_row_means(const testing::Grid& grid, float* means, const float* rows, int width) {
  for (std::size_t i = 0; i < grid.block_count(); ++i) {
    const auto row = demo_row(rows, i, width);
    means[i] = std::accumulate(row.begin(), row.end(), 0.0F) / static_cast<float>(width);
  }
}

void demo_softmax(const testing::Grid& grid, float* rows, int width) {
  for (std::size_t i = 0; i < grid.block_count(); ++i) {
    const auto row = demo_row(rows, i, width);
    const float peak = std::ranges::max(row);
    float sum = 0;
    for (float& value : row) sum += value = std::exp(value - peak);
    for (float& value : row) value /= sum;
  }
}

void demo_add(const testing::Grid& grid, float* y, const float* x, int count, float scale) {
  for (int i = 0; i < std::min(count, static_cast<int>(grid.threads[0])); ++i) y[i] += scale * x[i];
}

const Registration demo_stand_ins([] {
  define_builtin("barecuda_demo_row_means",
                 detail::stand_in<decltype(barecuda_demo_row_means)>(demo_row_means));
  define_builtin("barecuda_demo_softmax", detail::stand_in<decltype(barecuda_demo_softmax)>(demo_softmax));
  define_builtin("barecuda_demo_add", detail::stand_in<decltype(barecuda_demo_add)>(demo_add));
});

}  // namespace
}  // namespace barecuda::sim
