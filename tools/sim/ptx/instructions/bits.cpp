// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>

#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

template <class T>
constexpr u32 width_of = 8 * sizeof(T);

/// `count` ones from `position` up, as far as they fit.
template <class T>
T field_mask(u32 position, u32 count) {
  const T ones = count >= width_of<T> ? ~T{0} : (T{1} << count) - 1;
  return position >= width_of<T> ? 0 : ones << position;
}

template <class Logic>
void combine_predicates(Warp& warp, const Operation& operation, Mask active) {
  const auto& values = operation.values;
  warp.write_predicate(values[0].low, Logic()(warp.predicates[values[1].low], warp.predicates[values[2].low]),
                       active);
}

template <class Logic>
Value logic(Decoder& d, Type type, Value a, Value b) {
  if (type.is_predicate()) return d.produce(combine_predicates<Logic>, type, {a, b});
  return with_bits(type,
                   [&]<class T>(T) { return d.compute([](T x, T y) -> T { return Logic()(x, y); }, a, b); });
}

template <class Logic>
void decode_logic(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, logic<Logic>(d, type, d.source(1, type), d.source(2, type)), type);
}

void decode_not(Decoder& d) {
  const Type type = d.take_type();
  const Value ones = type.is_predicate() ? Value{} : d.constant(~u64{0});
  d.assign(0, logic<std::bit_xor<>>(d, type, d.source(1, type), ones), type);
}

void decode_cnot(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, {d.compute([](u64 a) { return u32{a == 0}; }, integer_source(d, 1, type)).low}, type);
}

void decode_lop3(Decoder& d) {
  const Type type = d.take_type();
  const auto look_up = [](u32 a, u32 b, u32 c, u32 table) {
    const auto entry = [&](u32 index) { return 0U - (table >> index & 1U); };
    const auto choose = [](u32 by, u32 set, u32 clear) { return (by & set) | (~by & clear); };
    return choose(a, choose(b, choose(c, entry(7), entry(6)), choose(c, entry(5), entry(4))),
                  choose(b, choose(c, entry(3), entry(2)), choose(c, entry(1), entry(0))));
  };
  d.assign(0, d.compute(look_up, d.source(1, type), d.source(2, type), d.source(3, type), d.source(4, type)),
           type);
}

// Shifting by the type's width or more shifts everything out.

void decode_shift_left(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0,
           with_bits(type,
                     [&]<class T>(T) {
                       return d.compute([](T a, u32 by) -> T { return by < width_of<T> ? a << by : 0; },
                                        d.source(1, type), d.source(2, type::b32));
                     }),
           type);
}

void decode_shift_right(Decoder& d) {
  const Type type = d.take_type();
  const Value value = integer_source(d, 1, type);
  d.assign(0,
           with_integer(type,
                        [&]<class T>(T) {
                          return d.compute(
                              [](T a, u32 by) -> T {
                                return by < width_of<T> ? a >> by : a >> (width_of<T> - 1) >> 1U;
                              },
                              value, d.source(2, type::b32));
                        }),
           type);
}

/// Operand `index` as a count of bits, which `.clamp` limits to 32 and `.wrap` takes modulo 32.
Value bit_count(Decoder& d, std::size_t index, bool wrap) {
  const Value count = d.source(index, type::b32);
  return wrap ? d.compute([](u32 n) { return n & 31U; }, count)
              : d.compute([](u32 n) { return std::min(n, 32U); }, count);
}

void decode_funnel_shift(Decoder& d) {
  const bool right = d.choose({"l", "r"}) == 1;
  const Type type = d.take_type();
  const Value by = bit_count(d, 3, d.choose({"clamp", "wrap"}) == 1);
  const Value both{d.source(1, type).low, d.source(2, type).low};
  d.assign(0,
           right ? d.compute([](u64 a, u32 n) { return static_cast<u32>(a >> (n & 63U)); }, both, by)
                 : d.compute([](u64 a, u32 n) { return static_cast<u32>(a << (n & 63U) >> 32U); }, both, by),
           type);
}

void decode_bmsk(Decoder& d) {
  const bool wrap = d.choose({"clamp", "wrap"}) == 1;
  d.assign(0,
           d.compute([](u32 at, u32 count) { return field_mask<u32>(at, count); }, bit_count(d, 1, wrap),
                     bit_count(d, 2, wrap)),
           d.take_type());
}

template <class T>
T extract_field(T value, u32 position, u32 count) {
  using Bits = std::make_unsigned_t<T>;
  const auto bits = static_cast<Bits>(value);
  const Bits kept = position >= width_of<T> ? 0 : field_mask<Bits>(position, count) >> position;
  const bool negative = std::is_signed_v<T> && count != 0 &&
                        (bits >> std::min(position + count - 1, width_of<T> - 1) & 1U) != 0;
  return static_cast<T>((bits >> position % width_of<T> & kept) | (negative ? ~kept : 0));
}

Value field(Decoder& d, Type type, Value value, Value position, Value count) {
  return with_integer(type, [&]<class T>(T) {
    return d.compute([](T a, u32 at, u32 n) { return extract_field(a, at & 0xffU, n & 0xffU); }, value,
                     position, count);
  });
}

void decode_bfe(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, field(d, type, d.source(1, type), d.source(2, type::b32), d.source(3, type::b32)), type);
}

void decode_szext(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, field(d, type, d.source(1, type), {}, bit_count(d, 2, d.choose({"clamp", "wrap"}) == 1)), type);
}

void decode_bfi(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0,
           with_bits(type,
                     [&]<class T>(T) {
                       const auto insert = [](T a, T b, u32 at, u32 count) -> T {
                         const T mask = field_mask<T>(at & 0xffU, count & 0xffU);
                         return (b & ~mask) | (a << at % width_of<T> & mask);
                       };
                       return d.compute(insert, d.source(1, type), d.source(2, type), d.source(3, type::b32),
                                        d.source(4, type::b32));
                     }),
           type);
}

void decode_popc(Decoder& d) {
  const Type type = d.take_type();
  d.assign(
      0,
      with_bits(type, [&]<class T>(
                          T) { return d.compute([](T a) { return std::popcount(a); }, d.source(1, type)); }),
      type::b32);
}

void decode_clz(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0,
           with_bits(type,
                     [&]<class T>(T) {
                       return d.compute([](T a) { return std::countl_zero(a); }, d.source(1, type));
                     }),
           type::b32);
}

void decode_bfind(Decoder& d) {
  const Type type = d.take_type();
  const Value from_top = d.constant(d.take("shiftamt") ? type.bits - 1U : 0);
  d.assign(0,
           with_integer(type,
                        [&]<class T>(T) {
                          const auto find = [](T a, u32 flip) {
                            const auto bits =
                                static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
                            return bits == 0 ? ~0U : static_cast<u32>(std::bit_width(bits) - 1) ^ flip;
                          };
                          return d.compute(find, d.source(1, type), from_top);
                        }),
           type::b32);
}

void decode_brev(Decoder& d) {
  const Type type = d.take_type();
  const auto reverse = [](u64 a) {
    a = (a & 0x5555555555555555U) << 1U | (a >> 1U & 0x5555555555555555U);
    a = (a & 0x3333333333333333U) << 2U | (a >> 2U & 0x3333333333333333U);
    a = (a & 0x0f0f0f0f0f0f0f0fU) << 4U | (a >> 4U & 0x0f0f0f0f0f0f0f0fU);
    a = (a & 0x00ff00ff00ff00ffU) << 8U | (a >> 8U & 0x00ff00ff00ff00ffU);
    a = (a & 0x0000ffff0000ffffU) << 16U | (a >> 16U & 0x0000ffff0000ffffU);
    return a << 32U | a >> 32U;
  };
  const Value reversed = d.compute(reverse, d.source(1, type));
  d.assign(0, type.wide() ? reversed : Value{reversed.high}, type);
}

/// The position of the `offset`th set bit, counted up or down from `base`.
void decode_fns(Decoder& d) {
  const Type type = d.take_type();
  const auto find = [](u32 mask, u32 base, s32 offset) {
    if (offset == 0) return base < 32 && has_lane(mask, base) ? base : ~0U;
    s64 left = std::abs(s64{offset});
    for (u32 at = base; at < 32; at += offset > 0 ? 1U : ~0U) {
      if (has_lane(mask, at) && --left == 0) return at;
    }
    return ~0U;
  };
  d.assign(0, d.compute(find, d.source(1, type), d.source(2, type), d.source(3, type)), type);
}

void decode_prmt(Decoder& d) {
  // Each named mode is four selectors of the general form, of which the two low bits of c choose one.
  constexpr std::array<u64, 6> modes{0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                     0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Type type = d.take_type();
  Value selector = d.source(3, type);
  if (const auto mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selector = d.compute([](u64 table, u32 c) { return static_cast<u32>(table >> (c & 3U) * 16); },
                         d.constant(modes[*mode]), selector);
  }
  const auto permute = [](u64 bytes, u32 selectors) {
    u32 result = 0;
    for (u32 i = 0; i < 4; ++i, selectors >>= 4U) {
      const u32 byte = bytes >> (selectors & 7U) * 8 & 0xffU;
      result |= ((selectors & 8U) != 0 ? (byte >> 7U) * 0xffU : byte) << 8 * i;
    }
    return result;
  };
  d.assign(0, d.compute(permute, Value{d.source(1, type).low, d.source(2, type).low}, selector), type);
}

}  // namespace

std::span<const Opcode> bit_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"and", decode_logic<std::bit_and<>>},
      {"or", decode_logic<std::bit_or<>>},
      {"xor", decode_logic<std::bit_xor<>>},
      {"not", decode_not},
      {"cnot", decode_cnot},
      {"lop3", decode_lop3},
      {"shl", decode_shift_left},
      {"shr", decode_shift_right},
      {"shf", decode_funnel_shift},
      {"bmsk", decode_bmsk},
      {"bfe", decode_bfe},
      {"szext", decode_szext},
      {"bfi", decode_bfi},
      {"popc", decode_popc},
      {"clz", decode_clz},
      {"bfind", decode_bfind},
      {"brev", decode_brev},
      {"fns", decode_fns},
      {"prmt", decode_prmt},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
