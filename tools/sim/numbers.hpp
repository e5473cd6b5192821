#pragma once

// Arithmetic that the simulated libraries share. The tests' oracle is separate.

#include <barecuda/dtype.hpp>
#include <barecuda/math.hpp>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <string_view>

#include "sim/submit.hpp"

namespace barecuda::sim {

/// Simulated device memory of a floating type, read and written as FP32.
class Elements {
 public:
  /// Faults unless `count` elements lie within one allocation.
  Elements(const void* data, DType type, std::int64_t count) : data_(const_cast<void*>(data)), type_(type) {
    if (data != nullptr) require_memory(data, static_cast<std::size_t>(count) * (type == DType::f32 ? 4 : 2));
  }

  /// Null memory reads as 0.
  [[nodiscard]] float operator[](std::int64_t i) const {
    if (data_ == nullptr) return 0;
    if (type_ == DType::f32) return static_cast<float*>(data_)[i];
    return type_ == DType::f16 ? static_cast<float>(static_cast<Half*>(data_)[i])
                               : static_cast<float>(static_cast<BFloat16*>(data_)[i]);
  }
  void store(std::int64_t i, float value) const {
    if (type_ == DType::f32) static_cast<float*>(data_)[i] = value;
    if (type_ == DType::f16) static_cast<Half*>(data_)[i] = Half(value);
    if (type_ == DType::bf16) static_cast<BFloat16*>(data_)[i] = BFloat16(value);
  }

 private:
  void* data_;
  DType type_;
};

inline float to_tf32(float x) {
  return std::isfinite(x) ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000U) & ~0x1fffU) : x;
}

inline bool tf32_override_is(std::string_view wanted) {
  const char* value = std::getenv("NVIDIA_TF32_OVERRIDE");
  return value != nullptr && value == wanted;
}

inline float activated(float x, Activation activation) {
  constexpr float root_two = std::numbers::sqrt2_v<float>;
  constexpr float root_two_over_pi = root_two * std::numbers::inv_sqrtpi_v<float>;
  switch (activation) {
    case Activation::relu: return x < 0 ? 0 : x;
    case Activation::gelu_tanh:
      return x / 2 * (1 + std::tanh(root_two_over_pi * (x + 0.044715F * x * x * x)));
    case Activation::gelu_erf: return x / 2 * (1 + std::erf(x / root_two));
    default: return x;
  }
}

inline bool aligned_to(const void* pointer, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0;
}

}  // namespace barecuda::sim
