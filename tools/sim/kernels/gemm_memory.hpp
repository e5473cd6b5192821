// What the stand-ins of the built-in product kernels share: typed memory, and the epilogue.
#pragma once

#include <barecuda/half.hpp>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <numbers>
#include <stdexcept>

#include "kernels-embedded/gemm/tiles.hpp"

namespace barecuda::sim::products {

using namespace gemm;

/// Stands for a rule of the hardware or of a kernel, which the host has broken if this throws.
inline void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

inline float load(const void* data, int64_t index, Scalar type) {
  const std::byte* at = static_cast<const std::byte*>(data) + index * bytes_of(type);
  if (type == Scalar::f32) return *reinterpret_cast<const float*>(at);
  const std::uint16_t bits = *reinterpret_cast<const std::uint16_t*>(at);
  return type == Scalar::f16 ? float{Half::from_bits(bits)} : float{BFloat16::from_bits(bits)};
}

inline void store(void* data, int64_t index, Scalar type, float value) {
  if (type == Scalar::f32) {
    static_cast<float*>(data)[index] = value;
  } else {
    static_cast<std::uint16_t*>(data)[index] =
        type == Scalar::f16 ? Half(value).bits() : BFloat16(value).bits();
  }
}

inline void require_aligned(const void* data, int64_t index, Scalar type, int bytes) {
  const auto address = std::bit_cast<std::intptr_t>(data) + index * bytes_of(type);
  require(address % bytes == 0, "misaligned vector access");
}

inline float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000U) & 0xffffe000U);
}

inline float activate(Function function, float x) {
  if (function == Function::relu) return x < 0 ? 0 : x;
  if (function == Function::gelu_erf) return 0.5F * x * (1 + std::erf(x / std::numbers::sqrt2_v<float>));
  if (function == Function::none) return x;
  return 0.5F * x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi_v<float>) * (x + 0.044715F * x * x * x)));
}

struct Output {
  const Problem& p;
  Scalar type;

  Output(const Problem& problem, Scalar operands)
      : p(problem), type(p.epilogue.widens ? Scalar::f32 : operands) {}

  [[nodiscard]] int64_t index(Batch batch, int row, int column) const {
    const Epilogue& e = p.epilogue;
    return e.at.batch.offset(batch) + e.at.row_offset(e.image_rows.divide(row)) + column * e.at.column_stride;
  }

  [[nodiscard]] float finish(Batch batch, int row, int column, float sum) const {
    const Epilogue& e = p.epilogue;
    float value = e.alpha * sum;
    if (e.c != nullptr) value += e.beta * load(e.c, index(batch, row, column), type);
    if (e.bias != nullptr) value += load(e.bias, int64_t{batch.inner} * e.bias_group_stride + column, type);
    return activate(e.activation, value);
  }

  void write(Batch batch, int row, int column, float sum) const {
    const int64_t at = index(batch, row, column);
    if (p.epilogue.access == Access::vectors && column % 4 == 0) {
      require_aligned(p.epilogue.d, at, type, 4 * bytes_of(type));
      require(column + 4 <= p.n, "an output vector passes the end of its row");
    }
    store(p.epilogue.d, at, type, finish(batch, row, column, sum));
  }
};

}  // namespace barecuda::sim::products
