// Conversions between FP32 and the stored types, which are `float` and the host's `Half` and `BFloat16`.
// All work on every tier, and round to nearest even.
#pragma once

#include <barecuda/device/memory.cuh>
#include <barecuda/half.hpp>

#include <type_traits>

namespace barecuda::device {

/// The 16-bit stored types, of which a register holds two.
template <class T>
concept Number16 = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

/// Every stored type: `float`, `Half` or `BFloat16`.
template <class T>
concept Number = Number16<T> || std::is_same_v<T, float>;

/// Widens the two numbers in a register. `x` is the low one, which comes first in memory.
template <Number16 T>
BARECUDA_DEVICE float2 unpack_pair(uint32_t bits) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return {__uint_as_float(bits << 16), __uint_as_float(bits & 0xffff0000U)};
  } else {
    float2 pair;
    asm("{ .reg .b16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high; }"
        : "=f"(pair.x), "=f"(pair.y)
        : "r"(bits));
    return pair;
  }
}

/// Rounds two numbers into one register. `low` is the one that comes first in memory.
template <Number16 T>
BARECUDA_DEVICE uint32_t pack_pair(float low, float high) {
  uint32_t bits = 0;
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, BFloat16>) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(low), "f"(high));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(low), "f"(high));
  }
#else
  if constexpr (std::is_same_v<T, BFloat16>) {
    const auto rounded = [](float value) {
      const uint32_t wide = __float_as_uint(value);
      return value != value ? 0x7fffU : (wide + 0x7fffU + (wide >> 16 & 1)) >> 16;
    };
    bits = rounded(low) | rounded(high) << 16;
  } else {
    asm("{ .reg .b16 low, high; cvt.rn.f16.f32 low, %1; cvt.rn.f16.f32 high, %2; mov.b32 %0, {low, high}; }"
        : "=r"(bits)
        : "f"(low), "f"(high));
  }
#endif
  return bits;
}

/// Loads one number from global memory, and widens it.
template <Number T>
BARECUDA_DEVICE float load_float(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return load_global<float>(from);
  } else {
    return unpack_pair<T>(load_global<uint16_t>(from)).x;
  }
}

/// Rounds one number to `T`, and stores it to global memory.
template <Number T>
BARECUDA_DEVICE void store_float(T* to, float value) {
  if constexpr (std::is_same_v<T, float>) {
    store_global(to, value);
  } else {
    store_global(to, static_cast<uint16_t>(pack_pair<T>(value, 0)));
  }
}

/// Rounds the bits of a `float` to TF32, with ties away from zero. Without it the tensor cores truncate the
/// low 13 bits. Below sm_80 it changes nothing.
BARECUDA_DEVICE uint32_t round_to_tf32(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
#endif
  return bits;
}

/// What the tensor cores drop from `bits`, as a second TF32 operand. They truncate that one too, so half of
/// its last place is added first. A NaN may come out as anything: the first operand carries it.
BARECUDA_DEVICE uint32_t tf32_remainder(uint32_t bits) {
  return __float_as_uint(__uint_as_float(bits) - __uint_as_float(bits & 0xffffe000U)) + 0x1000U;
}

}  // namespace barecuda::device
