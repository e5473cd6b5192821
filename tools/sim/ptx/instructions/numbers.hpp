#pragma once

// The floating-point formats that the host lacks, and the steps that several families of instructions share.

#include <algorithm>
#include <cmath>

#include "sim/ptx/decoder.hpp"

namespace barecuda::sim::ptx {

enum class Rounding : u32 { nearest_even, toward_zero, down, up, nearest_away };

/// A binary format that FP32 holds exactly.
struct Format {
  u32 exponent_bits;
  u32 fraction_bits;
  bool has_infinity = true;

  [[nodiscard]] constexpr u32 bias() const noexcept { return (1U << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr u32 sign() const noexcept { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr u32 nan() const noexcept { return sign() - 1; }
  [[nodiscard]] constexpr u32 largest() const noexcept {
    return has_infinity ? sign() - (1U << fraction_bits) - 1 : nan() - 1;
  }
};

inline constexpr Format f16_format{5, 10};
inline constexpr Format bf16_format{8, 7};
inline constexpr Format tf32_format{8, 10};
inline constexpr Format e4m3_format{4, 3, false};
inline constexpr Format e5m2_format{5, 2};

/// Exact. Bits above the format's own are ignored.
template <Format format>
float decode_float(u32 bits) noexcept {
  const u32 magnitude = bits & format.nan();
  const u32 sign = (bits & format.sign()) << (31 - format.exponent_bits - format.fraction_bits);
  const u32 aligned = magnitude << (23 - format.fraction_bits);
  if constexpr (format.exponent_bits == 8) return std::bit_cast<float>(sign | aligned);
  // A subnormal number is a small integer times a power of two.
  constexpr auto unit = std::bit_cast<float>((128 - format.bias() - format.fraction_bits) << 23U);
  const u32 subnormal = std::bit_cast<u32>(static_cast<float>(static_cast<s32>(magnitude)) * unit);
  const u32 finite =
      magnitude >> format.fraction_bits == 0 ? subnormal : aligned + ((127 - format.bias()) << 23U);
  return std::bit_cast<float>(sign | (magnitude > format.largest() ? aligned | 0x7f800000U : finite));
}

template <Format format>
u32 encode_float(float value, Rounding rounding, bool saturate) noexcept {
  const u32 magnitude = std::bit_cast<u32>(value) & 0x7fffffffU;
  const bool negative = std::bit_cast<s32>(value) < 0;
  const u32 exponent = std::max(magnitude >> 23U, 1U);
  const u32 significand = magnitude - ((exponent - 1) << 23U);
  constexpr u32 least_normal = 128 - format.bias();
  const u32 dropped =
      std::min(23 - format.fraction_bits + least_normal - std::min(exponent, least_normal), 30U);
  const u32 half = 1U << (dropped - 1);
  const bool away = rounding == (negative ? Rounding::down : Rounding::up);
  const u32 increment = rounding == Rounding::nearest_even   ? half - 1 + (significand >> dropped & 1U)
                        : rounding == Rounding::nearest_away ? half
                        : away                               ? 2 * half - 1
                                                             : 0;
  const u32 rounded = ((std::max(exponent, least_normal) - least_normal) << format.fraction_bits) +
                      ((significand + increment) >> dropped);
  const bool overflows = !saturate && (increment != 0 || magnitude == 0x7f800000U);
  const u32 result =
      std::min(rounded, format.largest() + (overflows ? 1 : 0)) | (negative ? format.sign() : 0);
  return magnitude > 0x7f800000U ? format.nan() : result;
}

/// Rounds `value + error`, where the error is less than a double's last place, so that an inexact result is
/// odd. Rounding that again to a narrower format gives the same as rounding once.
inline float round_to_odd(double value, double error = 0) noexcept {
  const auto nearest = static_cast<float>(value);
  const double rest = (value - nearest) + error;
  if (!std::isfinite(value) || rest == 0) return nearest;
  const u32 truncated = std::bit_cast<u32>(nearest) - ((rest < 0) != std::signbit(nearest) ? 1 : 0);
  return std::bit_cast<float>(truncated | 1U);
}

/// The GPU's one NaN in FP32. Doubles keep their payloads, as on the host.
inline float canonical(float x) noexcept { return std::isnan(x) ? std::bit_cast<float>(0x7fffffffU) : x; }
inline double canonical(double x) noexcept { return x; }

template <class T>
T flushed(T x) noexcept {
  return std::abs(x) < std::numeric_limits<T>::min() ? std::copysign(T{0}, x) : x;
}

/// `.rn`, `.rz`, `.rm`, `.rp` or `.rna`.
std::optional<Rounding> take_rounding(Decoder& d);

/// Makes the host round this way, in the operations that are emitted while it lives.
class RoundingScope {
 public:
  RoundingScope(Decoder& d, Rounding rounding);
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope();

 private:
  Decoder& decoder_;
  bool directed_;
};

/// One element of a floating type, as FP32. Doubles stay as they are.
Value emit_widening(Decoder& d, Value value, Type from);
/// FP32 as one element of a narrower type. Other types stay as they are.
Value emit_narrowing(Decoder& d, Value value, Type to, Rounding rounding = {}, bool saturate = false);
/// `.ftz`, on one element of the type.
Value emit_flush(Decoder& d, Value value, Type type);
/// `.sat` and `.relu`, on a float or a double.
Value emit_saturation(Decoder& d, Value value, Type type);
Value emit_relu(Decoder& d, Value value);

}  // namespace barecuda::sim::ptx
