#include "support/basic.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace barecuda::test {

void define_basic(const Rig& rig) {
  using testing::Grid;
  rig.define<decltype(axpy)>("axpy", [](const Grid& grid, float* y, const float* x, float a, std::size_t n) {
    for (std::size_t i = 0; i < std::min(n, grid.thread_count()); ++i) y[i] += a * x[i];
  });
  rig.define<decltype(mix)>(
      "mix", [](const Grid&, unsigned* out, const unsigned* a, const unsigned* b, unsigned salt, int n, int) {
        for (int i = 0; i < n; ++i) out[i] = a[i] * 2654435761U + (b[i] ^ salt);
      });
  rig.define<decltype(count_shared)>("count_shared", [](const Grid& grid, int* out, int words) {
    *out = 1 + std::min(words, static_cast<int>(grid.shared_bytes / 4));
  });
  rig.define<decltype(poke)>("poke", [](const Grid&, int* target) {
    if (target == nullptr) throw std::runtime_error("a write through null");
    *target = 1;
  });
  rig.define<decltype(rendezvous)>("rendezvous", [](const Grid& grid, int* arrived, int* seen) {
    *arrived += static_cast<int>(grid.block_count());
    std::fill_n(seen, grid.block_count(), *arrived);
  });
  rig.define<decltype(count_down)>("count_down", [](const Grid&, int* counter, int* passes) {
    --*counter;
    ++*passes;
  });
  rig.define<void(float*, Slice<const float>)>(
      "sum_slice", [](const Grid&, float* out, Slice<const float> values) {
        *out = std::accumulate(values.data, values.data + values.size, 0.0F);
      });
  rig.define<decltype(add_rows)>("add_rows", [](const Grid&, float* out, RowPair rows, int n) {
    std::transform(rows.first, rows.first + n, rows.second, out, std::plus());
  });
  rig.define<decltype(increment)>("increment", [](const Grid&, int* value) { ++*value; });
}

}  // namespace barecuda::test
