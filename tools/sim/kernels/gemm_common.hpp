// Typed memory, tiles and the epilogue, for the stand-ins of the Hopper product kernels.
#pragma once

#include <barecuda/half.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

#include "kernels-embedded/gemm/tiles.hpp"

namespace barecuda::sim::products {

using namespace gemm;

inline constexpr std::array named_modes{std::pair{"fp32", Mode::fp32}, std::pair{"tf32", Mode::tf32},
                                        std::pair{"tf32x3", Mode::tf32x3}, std::pair{"fp16", Mode::fp16},
                                        std::pair{"bf16", Mode::bf16}};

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

inline float activate(Function function, float negative_slope, float x) {
  if (function == Function::leaky_relu) return x < 0 ? negative_slope * x : x;
  if (function == Function::tanh) return std::tanh(x);
  if (function == Function::sigmoid) return 1 / (1 + std::exp(-x));
  if (function == Function::silu) return x / (1 + std::exp(-x));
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

  [[nodiscard]] float with_addends(Batch batch, int row, int column, float sum) const {
    const Epilogue& e = p.epilogue;
    float value = e.alpha * sum;
    if (e.c != nullptr) value += e.beta * load(e.c, index(batch, row, column), type);
    if (e.bias != nullptr) value += load(e.bias, int64_t{batch.inner} * e.bias_group_stride + column, type);
    return value;
  }

  [[nodiscard]] float finish(Batch batch, int row, int column, float sum) const {
    return activate(p.epilogue.activation, p.epilogue.negative_slope, with_addends(batch, row, column, sum));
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

using Row = std::vector<float>;

/// The part of a tile that lies inside D.
struct Patch {
  Batch batch;
  int row;
  int column;
  int rows;
  int columns;

  Patch(const Problem& p, Tile tile, int tile_rows, int tile_columns)
      : batch(tile.batch),
        row(tile.row * tile_rows),
        column(tile.column * tile_columns),
        rows(std::clamp(p.m - row, 0, tile_rows)),
        columns(std::clamp(p.n - column, 0, tile_columns)) {}
};

inline float dot(const Row& a, const Row& b) {
  double sum = 0;
  const float* y = b.data();
  for (const float *x = a.data(), *end = x + a.size(); x != end; ++x, ++y) sum += double{*x} * *y;
  return static_cast<float>(sum);
}

/// Calls `emit(row, column, sum)` for the patch, given functions that fetch one row of each operand.
template <class FetchA, class FetchB, class Emit>
void multiply(const Patch& patch, const FetchA& fetch_a, const FetchB& fetch_b, const Emit& emit) {
  std::vector<Row> b;
  b.reserve(static_cast<std::size_t>(patch.columns));
  for (int j = 0; j < patch.columns; ++j) b.push_back(fetch_b(patch.column + j));
  for (int row = patch.row; row < patch.row + patch.rows; ++row) {
    const Row a = fetch_a(row);
    int column = patch.column;
    for (const Row& weights : b) emit(row, column++, dot(a, weights));
  }
}

}  // namespace barecuda::sim::products
