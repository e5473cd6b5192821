// Division by a number that the host knows before the launch. Host code may include this header too.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define BARECUDA_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BARECUDA_HOST_DEVICE inline
#endif

namespace barecuda::device {

struct Division {
  int quotient = 0;
  int remainder = 0;
};

/// Divides any non-negative int by a fixed positive one with a multiplication, as GPUs have no divider.
struct Divisor {
  int value = 1;
  std::uint32_t multiplier = 1;
  std::uint32_t shift = 0;

  static constexpr Divisor of(int value) {
    const auto wide = static_cast<std::uint64_t>(value);
    std::uint32_t shift = 0;
    while ((std::uint64_t{1} << shift) < wide) ++shift;
    const std::uint64_t excess = (std::uint64_t{1} << shift) - wide;
    return {value, static_cast<std::uint32_t>((excess << 32U) / wide + 1), shift};
  }

  [[nodiscard]] BARECUDA_HOST_DEVICE Division divide(int dividend) const {
    const auto bits = static_cast<std::uint32_t>(dividend);
    const auto high = static_cast<std::uint32_t>((std::uint64_t{bits} * multiplier) >> 32U);
    const auto quotient = static_cast<int>((high + bits) >> shift);
    return {quotient, dividend - quotient * value};
  }
};

}  // namespace barecuda::device
