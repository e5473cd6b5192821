// The arithmetic of the tensor cores. PTX leaves its rounding open, so this follows Hopper's: the products of
// one instruction and its accumulator are aligned to the largest exponent among them, cut to 25 bits after
// the point, and summed exactly, and the sum is truncated to FP32. A long sum therefore drifts here as on a
// GPU.
#include "sim/ptx/instructions/tensor_core.hpp"

#include "sim/ptx/instructions/numbers.hpp"

namespace barecuda::sim::ptx {
namespace {

constexpr u32 tile_rows = 16;
constexpr u32 tile_columns = 8;
constexpr s32 kept_bits = 25;
/// The exponent of zero, which takes no part in the alignment.
constexpr s32 no_exponent = -1000;

template <class T, std::size_t rows, std::size_t columns>
using Matrix = std::array<std::array<T, columns>, rows>;

/// Gathers the fragments of A and B, whose registers each hold `packed` elements that are adjacent in k.
/// A lane's quad chooses its row of A and its column of B, and its place in the quad chooses k.
template <u32 packed, u32 depth, class T, class Element>
void gather_operands(Warp& warp, const Operation& operation, Matrix<T, depth, tile_rows>& a,
                     Matrix<T, depth, tile_columns>& b, const Element& element) {
  const auto scatter = [&](auto& to, std::size_t value, u32 first_k, u32 first_line, bool of_b) {
    const Lanes& row = warp[operation.values[value].low];
    for (u32 e = 0; e < packed; ++e) {
      for (u32 place = 0; place < 4; ++place) {
        for (u32 quad = 0; quad < 8; ++quad)
          to[first_k + place * packed + e][first_line + quad] =
              element(row[quad * 4 + place] >> (32 / packed * e), of_b);
      }
    }
  };
  for (u32 part = 0; part < depth / (4 * packed); ++part) {
    scatter(a, mma_a + 2 * part, part * 4 * packed, 0, false);
    scatter(a, mma_a + 2 * part + 1, part * 4 * packed, 8, false);
    scatter(b, mma_b + part, part * 4 * packed, 0, true);
  }
}

using Sums = Matrix<u32, tile_rows, tile_columns>;

Sums gather_sums(Warp& warp, const Operation& operation) {
  Sums sums;
  for (u32 i = 0; i < 4; ++i) {
    const Lanes& row = warp[operation.values[mma_c + i].low];
    for (u32 lane = 0; lane < warp_size; ++lane) sums[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2] = row[lane];
  }
  return sums;
}

void scatter_sums(Warp& warp, const Operation& operation, const Sums& sums) {
  for (u32 i = 0; i < 4; ++i) {
    Lanes& row = warp[operation.values[mma_d + i].low];
    for (u32 lane = 0; lane < warp_size; ++lane) row[lane] = sums[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2];
  }
}

float power(s32 exponent) {
  return std::bit_cast<float>(static_cast<u32>(std::max(exponent + 127, 0)) << 23U);
}

/// Numbers as a significand below 2 and an exponent, which for a subnormal one is its format's least.
template <std::size_t rows, std::size_t columns>
struct Unpacked {
  Unpacked(const Matrix<float, rows, columns>& values, s32 least_exponent) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) {
        const float x = values[i][j];
        const s32 own = static_cast<s32>(std::bit_cast<u32>(x) >> 23U & 0xffU) - 127;
        const s32 scale = std::max(own, least_exponent);
        special |= u32{own == 128};
        significand[i][j] = own == 128 ? 0 : x * power(1 - scale) / 2;
        exponent[i][j] = x == 0 ? no_exponent : scale;
      }
    }
  }
  Matrix<float, rows, columns> significand;
  Matrix<s32, rows, columns> exponent;
  u32 special = 0;  ///< There is an infinity or a NaN.
};

float truncated(double x) {
  const auto nearest = static_cast<float>(x);
  const bool grew = (std::abs(double{nearest}) > std::abs(x)) & (std::abs(x) < 0x1p128);
  return std::bit_cast<float>(std::bit_cast<u32>(nearest) - u32{grew});
}

template <Format format, u32 depth, bool half_sums>
void multiply_floats(Warp& warp, const Operation& operation, Mask active) {
  if (!whole_warp_present(warp, active)) return;
  constexpr bool tf32 = format.sign() > 0x8000;
  Matrix<float, depth, tile_rows> a_values;
  Matrix<float, depth, tile_columns> b_values;
  gather_operands<tf32 ? 1 : 2, depth>(warp, operation, a_values, b_values, [](u32 bits, bool /*of_b*/) {
    return decode_float<format>(tf32 ? bits >> 13U : bits);
  });
  const auto c_values = std::bit_cast<Matrix<float, tile_rows, tile_columns>>(gather_sums(warp, operation));
  const Unpacked a(a_values, 1 - static_cast<s32>(format.bias()));
  const Unpacked b(b_values, 1 - static_cast<s32>(format.bias()));
  const Unpacked c(c_values, half_sums ? -14 : -126);

  Matrix<float, tile_rows, tile_columns> d;
  for (u32 i = 0; i < tile_rows; ++i) {
    std::array<s32, tile_columns> top = c.exponent[i];
    for (u32 k = 0; k < depth; ++k) {
      for (u32 j = 0; j < tile_columns; ++j) top[j] = std::max(top[j], a.exponent[k][i] + b.exponent[k][j]);
    }
    std::array<s32, tile_columns> sum{};
    for (u32 k = 0; k < depth; ++k) {
      for (u32 j = 0; j < tile_columns; ++j) {
        const float scale = power(a.exponent[k][i] + b.exponent[k][j] - top[j] + kept_bits);
        sum[j] += static_cast<s32>(a.significand[k][i] * b.significand[k][j] * scale);
      }
    }
    for (u32 j = 0; j < tile_columns; ++j) {
      const auto addend =
          static_cast<s32>(c.significand[i][j] * power(c.exponent[i][j] - top[j] + kept_bits));
      const auto unit =
          std::bit_cast<double>(static_cast<u64>(std::max(top[j], -500) - kept_bits + 1023) << 52U);
      const double total = (static_cast<double>(sum[j]) + addend) * unit;
      d[i][j] = half_sums ? round_to_odd(total) : truncated(total);
    }
  }
  for (u32 i = 0; (a.special | b.special | c.special) != 0 && i < tile_rows; ++i) {
    for (u32 j = 0; j < tile_columns; ++j) {
      double plain = c_values[i][j];
      for (u32 k = 0; k < depth; ++k) plain += double{a_values[k][i]} * b_values[k][j];
      if (!std::isfinite(plain)) d[i][j] = canonical(static_cast<float>(plain));
    }
  }
  scatter_sums(warp, operation, std::bit_cast<Sums>(d));
}

enum IntegerFlags : u8 { a_is_signed = 1, b_is_signed = 2, saturates = 4 };

template <u32 depth>
void multiply_bytes(Warp& warp, const Operation& operation, Mask active) {
  if (!whole_warp_present(warp, active)) return;
  Matrix<s32, depth, tile_rows> a;
  Matrix<s32, depth, tile_columns> b;
  gather_operands<4, depth>(warp, operation, a, b, [&](u32 bits, bool of_b) {
    const bool is_signed = (operation.flags & (of_b ? b_is_signed : a_is_signed)) != 0;
    return is_signed ? static_cast<s32>(bits << 24U) >> 24 : static_cast<s32>(bits & 0xffU);
  });
  Sums sums = gather_sums(warp, operation);
  for (u32 i = 0; i < tile_rows; ++i) {
    for (u32 j = 0; j < tile_columns; ++j) {
      s64 sum = static_cast<s32>(sums[i][j]);
      for (u32 k = 0; k < depth; ++k) sum += s64{a[k][i]} * b[k][j];
      sums[i][j] = static_cast<u32>(
          (operation.flags & saturates) != 0 ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum);
    }
  }
  scatter_sums(warp, operation, sums);
}

Handler product_handler(Type a, u32 k, bool half_sums) {
  if (!a.is_floating())
    return a.bits != 8 ? nullptr : k == 16 ? multiply_bytes<16> : k == 32 ? multiply_bytes<32> : nullptr;
  if (a == type::f16 && half_sums)
    return k == 16  ? multiply_floats<f16_format, 16, true>
           : k == 8 ? multiply_floats<f16_format, 8, true>
                    : nullptr;
  if (half_sums) return nullptr;
  if (a == type::f16 && k == 16) return accelerated<multiply_floats<f16_format, 16, false>>();
  if (a == type::f16 && k == 8) return accelerated<multiply_floats<f16_format, 8, false>>();
  if (a == type::bf16 && k == 16) return accelerated<multiply_floats<bf16_format, 16, false>>();
  if (a == type::bf16 && k == 8) return multiply_floats<bf16_format, 8, false>;
  if (a == type::tf32 && k == 8) return accelerated<multiply_floats<tf32_format, 8, false>>();
  if (a == type::tf32 && k == 4) return multiply_floats<tf32_format, 4, false>;
  return nullptr;
}

}  // namespace

void emit_tensor_core_product(Decoder& d, const Product& product) {
  const Handler handler = product_handler(product.a, product.k, product.half_sums);
  if (handler == nullptr || (product.a.is_floating() && product.a != product.b)) d.unsupported();
  Operation& operation = d.emit(handler);
  operation.values = product.values;
  operation.flags =
      static_cast<u8>((product.a.is_signed() ? a_is_signed : 0) | (product.b.is_signed() ? b_is_signed : 0) |
                      (product.saturate ? saturates : 0));
}

}  // namespace barecuda::sim::ptx
