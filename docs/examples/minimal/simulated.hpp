#pragma once

#include <barecuda/testing/simulator.hpp>
#include <numeric>

#include "compute.hpp"

/// Stands in for the kernel. It gets the launch's real grid and arguments, so too small a grid shows.
inline void saxpy_on_host(const bc::testing::Grid& grid, float a, const float* x, float* y, unsigned count) {
  for (std::size_t i = 0; i < count && i < grid.thread_count(); ++i) y[i] += a * x[i];
}

inline bool computes_rightly(const bc::Gpu& gpu, const bc::Module& blas) {
  std::vector<float> x(1000);
  std::iota(x.begin(), x.end(), 0.0F);
  const std::vector<float> y = compute(gpu, blas, 2, x);
  for (float& value : x) value = 2 * value + 1;
  return y == x;
}
