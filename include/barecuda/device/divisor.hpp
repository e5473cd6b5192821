// Division by a number that the host knows before the launch. Host code may include this header too.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
/// Marks an inline function that both kernels and host code may call.
#define BARECUDA_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BARECUDA_HOST_DEVICE inline
#endif

namespace barecuda::device {

/// The `quotient` and `remainder` that `Divisor::divide` returns.
struct Division {
  int quotient = 0;
  int remainder = 0;
};

/// Divides any non-negative int by a fixed positive one with a multiplication, as GPUs have no divider.
struct Divisor {
  int value = 1;                 ///< The number to divide by.
  std::uint32_t multiplier = 1;  ///< The scaled reciprocal of `value`, which `of` computes.
  std::uint32_t shift = 0;       ///< The base-2 logarithm of `value`, rounded up.

  /// Prepares division by `value`, which must be positive. Call it on the host, and pass the result to a
  /// kernel.
  static constexpr Divisor of(int value) {
    const auto wide = static_cast<std::uint64_t>(value);
    std::uint32_t shift = 0;
    while ((std::uint64_t{1} << shift) < wide) ++shift;
    const std::uint64_t excess = (std::uint64_t{1} << shift) - wide;
    return {value, static_cast<std::uint32_t>((excess << 32U) / wide + 1), shift};
  }

  /// The result is exact for every `dividend` that is not negative.
  [[nodiscard]] BARECUDA_HOST_DEVICE Division divide(int dividend) const {
    const auto bits = static_cast<std::uint32_t>(dividend);
    const auto high = static_cast<std::uint32_t>((std::uint64_t{bits} * multiplier) >> 32U);
    const auto quotient = static_cast<int>((high + bits) >> shift);
    return {quotient, dividend - quotient * value};
  }
};

}  // namespace barecuda::device
