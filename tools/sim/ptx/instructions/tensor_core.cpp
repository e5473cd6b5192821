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
constexpr u32 tile_size = tile_rows * tile_columns;
/// A lane's quad chooses its row of A and its column of B, and its place in the quad chooses k.
constexpr u32 places = 4;

/// The elements of A and B. A slice is one element of each lane's register, and so covers four values of k.
/// The sums below are exact, so the order of k does not matter.
template <u32 element_bits, u32 depth>
struct Operands {
  static constexpr u32 slices = depth / places;
  static constexpr u32 a_at(u32 row, u32 k) noexcept {
    return (k / places * tile_rows + row) * places + k % places;
  }
  static constexpr u32 b_at(u32 k, u32 column) noexcept { return k * tile_columns + column; }

  Operands(Warp& warp, const Operation& operation) {
    constexpr u32 packed = 32 / element_bits;
    for (std::size_t part = 0; part < slices / packed; ++part) {
      const Lanes& upper = warp[operation.values[mma_a + 2 * part].low];
      const Lanes& lower = warp[operation.values[mma_a + 2 * part + 1].low];
      const Lanes& by_column = warp[operation.values[mma_b + part].low];
      Lanes by_k;
      for (u32 column = 0; column < tile_columns; ++column) {
        for (u32 place = 0; place < places; ++place)
          by_k[b_at(place, column)] = by_column[column * places + place];
      }
      for (u32 e = 0; e < packed; ++e) {
        const std::size_t first = (part * packed + e) * warp_size;
        for (std::size_t lane = 0; lane < warp_size; ++lane) {
          a[2 * first + lane] = upper[lane] >> e * element_bits;
          a[2 * first + warp_size + lane] = lower[lane] >> e * element_bits;
          b[first + lane] = by_k[lane] >> e * element_bits;
        }
      }
    }
  }

  std::array<u32, std::size_t{depth} * tile_rows> a;
  std::array<u32, std::size_t{depth} * tile_columns> b;
};

/// C or D, row by row. A lane has two neighbours in the upper eight rows, and two in the lower.
using Sums = std::array<u32, tile_size>;

Sums gather_sums(Warp& warp, const Operation& operation) {
  Sums sums;
  for (std::size_t half = 0; half < 2; ++half) {
    const Lanes even = warp[operation.values[mma_c + 2 * half].low];
    const Lanes odd = warp[operation.values[mma_c + 2 * half + 1].low];
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      sums[2 * (half * warp_size + lane)] = even[lane];
      sums[2 * (half * warp_size + lane) + 1] = odd[lane];
    }
  }
  return sums;
}

void scatter_sums(Warp& warp, const Operation& operation, const Sums& sums) {
  for (std::size_t half = 0; half < 2; ++half) {
    Lanes even;
    Lanes odd;
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      even[lane] = sums[2 * (half * warp_size + lane)];
      odd[lane] = sums[2 * (half * warp_size + lane) + 1];
    }
    warp[operation.values[mma_d + 2 * half].low] = even;
    warp[operation.values[mma_d + 2 * half + 1].low] = odd;
  }
}

/// 0 below the normal range.
constexpr float power(s32 exponent) {
  return std::bit_cast<float>(static_cast<u32>(std::max(exponent + 127, 0)) << 23U);
}

/// Numbers as a significand below 2 and an exponent, which for a subnormal one is its format's least.
template <Format format, u32 ignored_bits, std::size_t count>
struct Unpacked {
  explicit Unpacked(const std::array<u32, count>& words) {
    constexpr u32 one = 1U << format.fraction_bits;
    constexpr u32 top_field = format.nan() >> format.fraction_bits;
    u32 seen = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const u32 bits = words[i] >> ignored_bits;
      const u32 field = bits >> format.fraction_bits & top_field;
      const auto whole = static_cast<s32>((bits & (one - 1)) | std::min(field, 1U) * one);
      const float magnitude = static_cast<float>(whole) / one;
      const u32 sign = (bits & format.sign()) << std::countl_zero(format.sign());
      significand[i] = std::bit_cast<float>(std::bit_cast<u32>(magnitude) | sign);
      exponent[i] = whole == 0 ? no_exponent : static_cast<s32>(std::max(field, 1U) - format.bias());
      seen |= field + 1;
    }
    special = seen > top_field;
  }
  std::array<float, count> significand;
  std::array<s32, count> exponent;
  bool special;  ///< There is an infinity or a NaN.
};

float truncated(double x) {
  const auto nearest = static_cast<float>(x);
  const double magnitude =
      std::abs(x) < 0x1p128 ? std::abs(x) : HUGE_VAL;  // Beyond the range, it is infinite.
  const float back = std::abs(double{nearest}) > magnitude ? 1.0F : 0.0F;
  return std::bit_cast<float>(std::bit_cast<s32>(nearest) - static_cast<s32>(back));
}

template <Format format, u32 depth, bool half_sums>
void multiply_floats(Warp& warp, const Operation& operation, Mask active) {
  if (!whole_warp_present(warp, active)) return;
  constexpr bool tf32 = format.sign() > 0x8000;
  constexpr u32 ignored = tf32 ? 13 : 0;
  using In = Operands<tf32 ? 32 : 16, depth>;
  const In in(warp, operation);
  const Sums c_bits = gather_sums(warp, operation);
  const Unpacked<format, ignored, std::size_t{depth} * tile_rows> a(in.a);
  const Unpacked<format, ignored, std::size_t{depth} * tile_columns> b(in.b);
  const Unpacked<Format{8, 23}, 0, tile_size> c(c_bits);

  std::array<s32, tile_size> tops;
  std::array<s32, tile_size> sums;
  for (u32 i = 0; i < tile_rows; ++i) {
    std::array<s32, tile_columns> top;
    std::array<s32, tile_columns> sum{};
    for (std::size_t j = 0; j < tile_columns; ++j) {
      const s32 own = c.exponent[std::size_t{i} * tile_columns + j];
      top[j] = half_sums && own != no_exponent ? std::max(own, -14) : own;
    }
    // Unrolling by k leaves loops over the eight columns, each of which is one vector.
    BARECUDA_UNROLL(16)
    for (u32 k = 0; k < depth; ++k) {
      const s32 x = a.exponent[In::a_at(i, k)];
      const s32* y = &b.exponent[In::b_at(k, 0)];
      BARECUDA_UNROLL(1)
      for (std::size_t j = 0; j < tile_columns; ++j) top[j] = std::max(top[j], x + y[j]);
    }
    BARECUDA_UNROLL(16)
    for (u32 k = 0; k < depth; ++k) {
      const u32 x = In::a_at(i, k);
      const std::size_t y = In::b_at(k, 0);
      BARECUDA_UNROLL(1)
      for (std::size_t j = 0; j < tile_columns; ++j) {
        const float scale = power(a.exponent[x] + b.exponent[y + j] + (kept_bits - top[j]));
        sum[j] += static_cast<s32>(a.significand[x] * b.significand[y + j] * scale);
      }
    }
    std::ranges::copy(top, &tops[std::size_t{i} * tile_columns]);
    std::ranges::copy(sum, &sums[std::size_t{i} * tile_columns]);
  }

  std::array<float, tile_size> d;
  for (u32 at = 0; at < tile_size; ++at) {
    const auto addend = static_cast<s32>(c.significand[at] * power(c.exponent[at] - tops[at] + kept_bits));
    const auto field = static_cast<u32>(std::max(tops[at], -500) - kept_bits + 1023);
    const double total = (static_cast<double>(sums[at]) + addend) * std::bit_cast<double>(u64{field} << 52U);
    d[at] = half_sums ? round_to_odd(total) : truncated(total);
  }
  for (u32 at = 0; (a.special || b.special || c.special) && at < tile_size; ++at) {
    double plain = std::bit_cast<float>(c_bits[at]);
    for (u32 k = 0; k < depth; ++k) {
      plain += double{decode_float<format>(in.a[In::a_at(at / tile_columns, k)] >> ignored)} *
               decode_float<format>(in.b[In::b_at(k, at % tile_columns)] >> ignored);
    }
    if (!std::isfinite(plain)) d[at] = canonical(static_cast<float>(plain));
  }
  scatter_sums(warp, operation, std::bit_cast<Sums>(d));
}

enum IntegerFlags : u8 { a_is_signed = 1, b_is_signed = 2, saturates = 4 };

template <u32 depth>
void multiply_bytes(Warp& warp, const Operation& operation, Mask active) {
  if (!whole_warp_present(warp, active)) return;
  using In = Operands<8, depth>;
  const In in(warp, operation);
  const auto byte = [&](u32 bits, u8 signed_flag) {
    return (operation.flags & signed_flag) != 0 ? static_cast<s32>(bits << 24U) >> 24
                                                : static_cast<s32>(bits & 0xffU);
  };
  Sums sums = gather_sums(warp, operation);
  for (u32 at = 0; at < tile_size; ++at) {
    s64 sum = static_cast<s32>(sums[at]);
    for (u32 k = 0; k < depth; ++k)
      sum += s64{byte(in.a[In::a_at(at / tile_columns, k)], a_is_signed)} *
             byte(in.b[In::b_at(k, at % tile_columns)], b_is_signed);
    sums[at] = static_cast<u32>(
        (operation.flags & saturates) != 0 ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum);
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
