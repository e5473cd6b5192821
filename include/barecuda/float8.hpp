// The 8-bit floating-point types. They store numbers and have no arithmetic: convert to `float` for that.
#pragma once

#include <bit>
#include <cstdint>

namespace barecuda {

/// An 8-bit floating number of the OCP standard, as storage. Use it as `Float8E4M3` or `Float8E5M2`.
template <unsigned MantissaBits>
class Float8 {
 public:
  /// Leaves the value uninitialised, as for `float`.
  Float8() = default;
  /// Rounds to nearest even. A number that is too large becomes infinity, or NaN in the type that has no
  /// infinity.
  constexpr explicit Float8(float value) noexcept : bits_(narrow(std::bit_cast<std::uint32_t>(value))) {}
  /// Reinterprets the bits, without any conversion.
  static constexpr Float8 from_bits(std::uint8_t bits) noexcept { return std::bit_cast<Float8>(bits); }

  /// The encoding: the sign, then the exponent, then the fraction.
  [[nodiscard]] constexpr std::uint8_t bits() const noexcept { return bits_; }
  /// Widens exactly.
  constexpr explicit operator float() const noexcept {
    const std::uint32_t magnitude = bits_ & 0x7fU;
    std::uint32_t wide = (magnitude << dropped_bits) + (rebias << 23U);
    if (magnitude >= overflow) wide = magnitude == 0x7cU ? 0x7f800000U : 0x7fc00000U;
    if (magnitude < 1U << MantissaBits) {
      const auto least = std::bit_cast<float>((rebias + 1U - MantissaBits) << 23U);
      wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * least);
    }
    return std::bit_cast<float>((bits_ & 0x80U) << 24U | wide);
  }
  /// Compares as `float` does: the two zeros are equal, and a NaN equals nothing.
  friend constexpr bool operator==(Float8 a, Float8 b) noexcept {
    return static_cast<float>(a) == static_cast<float>(b);
  }

 private:
  static_assert(MantissaBits == 2 || MantissaBits == 3);
  static constexpr std::uint32_t dropped_bits = 23U - MantissaBits;
  static constexpr std::uint32_t rebias = MantissaBits == 3 ? 127U - 7U : 127U - 15U;
  /// The first code that is not finite.
  static constexpr std::uint32_t overflow = MantissaBits == 3 ? 0x7fU : 0x7cU;

  static constexpr std::uint8_t narrow(std::uint32_t bits) noexcept {
    const std::uint32_t magnitude = bits & 0x7fffffffU;
    const std::uint32_t exponent = magnitude >> 23U;
    const auto shift_to_even = [](std::uint32_t x, std::uint32_t by) {
      return (x + (1U << (by - 1U)) - 1U + ((x >> by) & 1U)) >> by;
    };
    std::uint32_t result = 0;
    if (exponent > rebias) {
      result = shift_to_even(magnitude - (rebias << 23U), dropped_bits);
    } else if (exponent + MantissaBits >= rebias) {
      result = shift_to_even((magnitude & 0x7fffffU) | 0x800000U, dropped_bits + 1U + rebias - exponent);
    }
    if (result > overflow) result = magnitude > 0x7f800000U ? 0x7fU : overflow;
    return static_cast<std::uint8_t>(((bits >> 24U) & 0x80U) | result);
  }

  std::uint8_t bits_;
};

/// It reaches 448, and has no infinity. PyTorch calls it `float8_e4m3fn`.
using Float8E4M3 = Float8<3>;
/// It reaches 57344, and is the upper half of a `Half`.
using Float8E5M2 = Float8<2>;

}  // namespace barecuda
