#pragma once

#include "../frame/fold.hpp"

namespace barecuda::frame {

inline constexpr int moments_floats = 4;
inline constexpr int group_threads = 128;

/// A CTA takes one group of one image. It merges the moments of the group's channels, and leaves for each
/// channel the mean, factor and shift of `out = (x - mean) * factor + shift`.
struct GroupArguments {
  const void* moments = nullptr;
  Divisor groups{};
  uint32_t group_channels = 0;
  uint32_t group_moments = 0;
  float epsilon = 0;
  float* means = nullptr;
  float* factors = nullptr;
  float* shifts = nullptr;
  Rows weight{};
  Rows bias{};
};

struct GroupNormArguments {
  RowTiling tiling{};
  Function activation = Function::none;
  float negative_slope = 0;
  Rows x{};
  Rows means{};
  Rows factors{};
  Rows shifts{};
  Rows out{};
};

}  // namespace barecuda::frame
