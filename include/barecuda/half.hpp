// The 16-bit floating-point types. They store numbers and have no arithmetic: convert to `float` for that.
#pragma once

#include <bit>
#include <cstdint>

namespace barecuda {

/// IEEE binary16, as storage. Conversion from `float` rounds to nearest even.
class Half {
 public:
  /// Leaves the value uninitialised, as for `float`.
  Half() = default;
  /// Rounds to nearest even. A value that is too large becomes an infinity.
  constexpr explicit Half(float value) noexcept : bits_(narrow(value)) {}
  /// Reinterprets the bits, without any conversion.
  static constexpr Half from_bits(std::uint16_t bits) noexcept { return std::bit_cast<Half>(bits); }

  /// The encoding: a sign bit, 5 exponent bits and 10 fraction bits.
  [[nodiscard]] constexpr std::uint16_t bits() const noexcept { return bits_; }
  /// Widens exactly.
  constexpr explicit operator float() const noexcept {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16U;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    if (magnitude >= 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | (magnitude << 13U));
    if (magnitude >= 0x0400U) return std::bit_cast<float>(sign | ((magnitude << 13U) + rebias));
    return std::bit_cast<float>(sign |
                                std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
  }
  /// Compares as `float` does: the two zeros are equal, and a NaN equals nothing.
  friend constexpr bool operator==(Half a, Half b) noexcept {
    return static_cast<float>(a) == static_cast<float>(b);
  }

 private:
  static constexpr std::uint32_t rebias = (127U - 15U) << 23U;

  // Integer arithmetic only, so that the rounding mode and flush-to-zero have no say.
  static constexpr std::uint16_t narrow(float value) noexcept {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & 0x7fffffffU;
    const std::uint32_t exponent = magnitude >> 23U;
    const auto shift_to_even = [](std::uint32_t x, std::uint32_t by) {
      return (x + (1U << (by - 1U)) - 1U + ((x >> by) & 1U)) >> by;
    };
    std::uint32_t result = 0;
    if (magnitude > 0x7f800000U) {
      result = 0x7e00U;
    } else if (exponent >= 127U + 16U) {
      result = 0x7c00U;
    } else if (exponent >= 127U - 14U) {
      result = shift_to_even(magnitude - rebias, 13U);
    } else if (exponent >= 127U - 25U) {
      result = shift_to_even((magnitude & 0x7fffffU) | 0x800000U, 126U - exponent);
    }
    return static_cast<std::uint16_t>(((bits >> 16U) & 0x8000U) | result);
  }

  std::uint16_t bits_;
};

/// The upper half of a `float`, as storage. Conversion from `float` rounds to nearest even.
class BFloat16 {
 public:
  /// Leaves the value uninitialised, as for `float`.
  BFloat16() = default;
  /// Rounds to nearest even. A NaN stays a NaN.
  constexpr explicit BFloat16(float value) noexcept : bits_(narrow(std::bit_cast<std::uint32_t>(value))) {}
  /// Reinterprets the bits, without any conversion.
  static constexpr BFloat16 from_bits(std::uint16_t bits) noexcept { return std::bit_cast<BFloat16>(bits); }

  /// The encoding: a sign bit, 8 exponent bits and 7 fraction bits.
  [[nodiscard]] constexpr std::uint16_t bits() const noexcept { return bits_; }
  /// Widens exactly.
  constexpr explicit operator float() const noexcept {
    return std::bit_cast<float>(std::uint32_t{bits_} << 16U);
  }
  /// Compares as `float` does: the two zeros are equal, and a NaN equals nothing.
  friend constexpr bool operator==(BFloat16 a, BFloat16 b) noexcept {
    return static_cast<float>(a) == static_cast<float>(b);
  }

 private:
  static constexpr std::uint16_t narrow(std::uint32_t bits) noexcept {
    const bool nan = (bits & 0x7fffffffU) > 0x7f800000U;
    return static_cast<std::uint16_t>((nan ? bits | 0x400000U : bits + 0x7fffU + ((bits >> 16U) & 1U)) >>
                                      16U);
  }

  std::uint16_t bits_;
};

}  // namespace barecuda
