#pragma once

#include <barecuda/testing/simulator.hpp>
#include <numeric>

#include "compute.hpp"

inline bool computes_rightly(const bc::Gpu& gpu, const bc::Module& blas) {
  std::vector<float> x(1000);
  std::iota(x.begin(), x.end(), 0.0F);
  const std::vector<float> y = compute(gpu, blas, 2, x);
  for (float& value : x) value = 2 * value + 1;
  return y == x;
}
