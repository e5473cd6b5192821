// Integer arithmetic. It is done on unsigned host types wherever the sign makes no difference, since it
// wraps.
#include <algorithm>

#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

/// The upper 64 bits of a product of 128.
u64 upper_half(u64 x, u64 y) noexcept {
  constexpr u64 low = 0xffffffff;
  const u64 middle = (x >> 32U) * (y & low) + ((x & low) * (y & low) >> 32U);
  return (x >> 32U) * (y >> 32U) + (middle >> 32U) + (((x & low) * (y >> 32U) + (middle & low)) >> 32U);
}

/// The same in two's complement, where a negative factor is 2^64 less than its bits.
u64 signed_upper_half(u64 x, u64 y) noexcept { return upper_half(x, y) - (x >> 63U) * y - (y >> 63U) * x; }

constexpr Value carry{carry_predicate};

Value integer_sum(Decoder& d, Type type, Value a, Value b) {
  return with_bits(type, [&]<class T>(T) { return d.compute([](T x, T y) -> T { return x + y; }, a, b); });
}

Value integer_difference(Decoder& d, Type type, Value a, Value b) {
  return with_bits(type, [&]<class T>(T) { return d.compute([](T x, T y) -> T { return x - y; }, a, b); });
}

Value clamped_to_s32(Decoder& d, Value wide) {
  return d.compute([](s64 x) { return static_cast<s32>(std::clamp<s64>(x, INT32_MIN, INT32_MAX)); }, wide);
}

/// Adds or subtracts, with `.sat`, the carry of `addc`, `subc` and `madc`, and the `.cc` that sets it.
void finish_sum(Decoder& d, Type type, Value a, Value b, bool subtract) {
  const auto combine = subtract ? integer_difference : integer_sum;
  if (d.take("sat"))
    return d.assign(0, clamped_to_s32(d, combine(d, type::b64, d.widen(a, true), d.widen(b, true))), type);
  const Value carried =
      d.opcode().ends_with('c') ? d.compute([](bool set) { return u32{set}; }, carry) : Value{};
  Value result = combine(d, type, a, b);
  if (carried.low != 0) result = combine(d, type, result, carried);
  if (d.take("cc")) {
    // x + y + c overflows exactly when the sum is less than x + c, and x - y - c when x is less than y + c.
    const Value flag = with_bits(type, [&]<class T>(T) {
      return d.compute([](T x, T y, u32 c) { return x < y || (x == y && c != 0); }, subtract ? a : result,
                       subtract ? b : a, carried);
    });
    d.emit([](Warp& w, const Operation& o,
              Mask active) { w.write_predicate(carry.low, w.predicates[o.values[0].low], active); },
           {flag});
  }
  d.assign(0, result, type);
}

template <bool subtract>
void decode_integer_sum(Decoder& d) {
  const Type type = d.take_type();
  finish_sum(d, type, d.source(1, type), d.source(2, type), subtract);
}

Value low_product(Decoder& d, Type type, Value a, Value b) {
  return with_bits(type, [&]<class T>(T) { return d.compute([](T x, T y) -> T { return x * y; }, a, b); });
}

Value wide_product(Decoder& d, bool is_signed, Value a, Value b) {
  return is_signed ? d.compute([](s32 x, s32 y) { return s64{x} * y; }, a, b)
                   : d.compute([](u32 x, u32 y) { return u64{x} * y; }, a, b);
}

/// The part of the product that `.lo`, `.hi` or `.wide` chooses. `.wide` doubles the type.
Value integer_product(Decoder& d, Type& type) {
  enum Part { low, high, wide };
  const u32 part = d.choose({"lo", "hi", "wide"});
  if (d.opcode().ends_with("24")) {
    const auto operand = [&](std::size_t index) {
      const Value x = d.source(index, type);
      return type.is_signed() ? d.compute([](u32 a) { return static_cast<s32>(a << 8U) >> 8; }, x)
                              : d.compute([](u32 a) { return a & 0xffffffU; }, x);
    };
    const Value full = wide_product(d, type.is_signed(), operand(1), operand(2));
    return part == low ? Value{full.low} : d.compute([](u64 x) { return static_cast<u32>(x >> 16U); }, full);
  }
  if (part == low) return low_product(d, type, d.source(1, type), d.source(2, type));
  const Type narrow = type;
  if (part == wide) type.bits = static_cast<u8>(2 * type.bits);
  const Value a = integer_source(d, 1, narrow);
  const Value b = integer_source(d, 2, narrow);
  if (narrow.bits == 16) return shifted_right(d, low_product(d, narrow, a, b), part == high ? 16 : 0);
  if (narrow.bits == 32) {
    const Value full = wide_product(d, narrow.is_signed(), a, b);
    return part == high ? Value{full.high} : full;
  }
  if (part == wide) d.unsupported();
  return narrow.is_signed() ? d.compute([](u64 x, u64 y) { return signed_upper_half(x, y); }, a, b)
                            : d.compute([](u64 x, u64 y) { return upper_half(x, y); }, a, b);
}

void decode_integer_multiply(Decoder& d) {
  Type type = d.take_type();
  const Value product = integer_product(d, type);
  d.assign(0, product, type);
}

void decode_integer_multiply_add(Decoder& d) {
  Type type = d.take_type();
  const Value product = integer_product(d, type);
  finish_sum(d, type, product, d.source(3, type), false);
}

/// The host would trap on two cases. Dividing by zero gives all ones on the GPU, though PTX does not promise
/// it.
template <bool remainder, class T>
T divided(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return remainder ? 0 : static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(a));
  return remainder ? a % b : a / b;
}

template <bool remainder>
void decode_integer_divide(Decoder& d) {
  const Type type = d.take_type();
  const Value a = integer_source(d, 1, type);
  const Value b = integer_source(d, 2, type);
  d.assign(0,
           with_integer(type,
                        [&]<class T>(T) {
                          return d.compute([](T x, T y) { return divided<remainder>(x, y); }, a, b);
                        }),
           type);
}

template <bool greatest>
Value integer_extreme(Decoder& d, Type type, Value a, Value b) {
  return with_integer(type, [&]<class T>(T) {
    return d.compute([](T x, T y) { return (x > y) == greatest ? x : y; }, a, b);
  });
}

template <bool greatest>
void decode_integer_extreme(Decoder& d) {
  const Type type = d.take_type();
  const Value result =
      integer_extreme<greatest>(d, type, integer_source(d, 1, type), integer_source(d, 2, type));
  d.assign(0, d.take("relu") ? integer_extreme<true>(d, type, result, {}) : result, type);
}

Value integer_distance(Decoder& d, Type type, Value a, Value b) {
  return integer_difference(d, type, integer_extreme<true>(d, type, a, b),
                            integer_extreme<false>(d, type, a, b));
}

void decode_sad(Decoder& d) {
  const Type type = d.take_type();
  const Value distance = integer_distance(d, type, integer_source(d, 1, type), integer_source(d, 2, type));
  d.assign(0, integer_sum(d, type, distance, d.source(3, type)), type);
}

void decode_integer_magnitude(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, integer_distance(d, type, integer_source(d, 1, type), {}), type);
}

void decode_integer_negate(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, integer_difference(d, type, {}, d.source(1, type)), type);
}

/// `dp4a` and `dp2a`: the bytes or halves of a, times bytes of b, plus c.
template <u32 terms>
void decode_dot_product(Decoder& d) {
  const u32 first_byte = terms == 2 ? 2 * d.choose({"lo", "hi"}) : 0;
  const Type a{d.take_type().kind, 32 / terms};
  const Type b{d.take_type().kind, 8};
  Value sum = d.source(3, type::b32);
  for (u32 i = 0; i < terms; ++i) {
    const Value x = d.extend(shifted_right(d, d.source(1, type::b32), i * a.bits), a);
    const Value y = d.extend(shifted_right(d, d.source(2, type::b32), (first_byte + i) * 8), b);
    sum = integer_sum(d, type::b32, sum, low_product(d, type::b32, x, y));
  }
  d.assign(0, sum, type::b32);
}

}  // namespace

std::span<const Opcode> integer_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"add", decode_integer_sum<false>},
      {"addc", decode_integer_sum<false>},
      {"sub", decode_integer_sum<true>},
      {"subc", decode_integer_sum<true>},
      {"mul", decode_integer_multiply},
      {"mul24", decode_integer_multiply},
      {"mad", decode_integer_multiply_add},
      {"madc", decode_integer_multiply_add},
      {"mad24", decode_integer_multiply_add},
      {"div", decode_integer_divide<false>},
      {"rem", decode_integer_divide<true>},
      {"min", decode_integer_extreme<false>},
      {"max", decode_integer_extreme<true>},
      {"sad", decode_sad},
      {"abs", decode_integer_magnitude},
      {"neg", decode_integer_negate},
      {"dp4a", decode_dot_product<4>},
      {"dp2a", decode_dot_product<2>},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
