#pragma once

#include <array>
#include <cstdint>
#include <vector>

/// Rows of red, green, blue and alpha bytes.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> bytes;
};

inline constexpr std::array<float, 3> luma{0.299F, 0.587F, 0.114F};

/// The picture as `side` by `side` grey values, with each row's level taken out. `side` is even.
/// before.cu does it with the CUDA runtime, and after.cpp with barecuda.
std::vector<float> preprocess(const Picture& picture, int side);
