// `cvt`, between every pair of types.
#include "sim/ptx/instructions/families.hpp"
#include "sim/ptx/instructions/numbers.hpp"

namespace barecuda::sim::ptx {
namespace {

u64 largest_integer(Type type) { return ~u64{0} >> (64U - type.bits + (type.is_signed() ? 1 : 0)); }
u64 least_integer(Type type) { return type.is_signed() ? ~largest_integer(type) : 0; }

Value as_64_bits(Decoder& d, std::size_t index, Type from) {
  const Value value = integer_source(d, index, from);
  return from.wide() ? value : d.widen(value, from.is_signed());
}

Value saturated_integer(Decoder& d, std::size_t index, Type to, Type from) {
  const Value value = as_64_bits(d, index, from);
  if (!from.is_signed())
    return d.compute([](u64 x, u64 most) { return std::min(x, most); }, value,
                     d.constant(largest_integer(to)));
  return d.compute([](s64 x, s64 least, s64 most) { return std::min(std::max(x, least), most); }, value,
                   d.constant(least_integer(to)), d.constant(std::min<u64>(largest_integer(to), INT64_MAX)));
}

Value integer_to_integer(Decoder& d, Type to, Type from) {
  if (d.take("sat")) return saturated_integer(d, 1, to, from);
  if (to.bits <= from.bits) return d.source(1, from);
  return to.wide() ? as_64_bits(d, 1, from) : integer_source(d, 1, from);
}

Value integer_to_float(Decoder& d, Type to, Type from) {
  const Rounding rounding = take_rounding(d).value_or(Rounding::nearest_even);
  d.take("ftz");  // No integer is subnormal.
  const Value value = integer_source(d, 1, from);
  const bool saturate = d.take("sat");
  const Value result = with_integer(from, [&]<class From>(From) {
    const auto to_odd = [](From x) {
      const auto near = static_cast<double>(x);
      // A double holds each of the two parts exactly, and so their sum's rounding error too.
      const auto low = static_cast<From>(x & 0xffff);
      return round_to_odd(near, (static_cast<double>(x - low) - near) + static_cast<double>(low));
    };
    if (to.bits == 16) return d.compute(to_odd, value);
    const RoundingScope scope(d, rounding);
    // Some hosts convert unsigned integers by a subtraction, which gives -0 when it rounds down.
    return with_float(to, [&]<class To>(To) {
      return d.compute([](From x) { return x == 0 ? To{0} : static_cast<To>(x); }, value);
    });
  });
  return emit_narrowing(d, saturate ? emit_saturation(d, result, to) : result, to, rounding);
}

/// `.rni`, `.rzi`, `.rmi` or `.rpi`, if there is one.
Value rounded_to_whole(Decoder& d, Value value, Type type) {
  const std::optional<u32> mode = d.take_any({"rni", "rzi", "rmi", "rpi"});
  if (!mode) return value;
  const RoundingScope scope(d, static_cast<Rounding>(*mode));
  return with_float(
      type, [&]<class T>(T) { return d.compute([](T x) { return canonical(std::nearbyint(x)); }, value); });
}

Value float_source(Decoder& d, std::size_t index, Type from, bool ftz, u32 shift = 0) {
  const Value value = shifted_right(d, d.source(index, from), shift);
  return emit_widening(d, ftz && from == type::f32 ? emit_flush(d, value, from) : value, from.element());
}

Value float_to_integer(Decoder& d, Type to, Type from) {
  d.take("sat");  // It always saturates.
  const Value whole = rounded_to_whole(d, float_source(d, 1, from, d.take("ftz")), from);
  const u64 nan = from.wide() || to.wide() ? u64{1} << (to.bits - 1U) : 0;
  return with_float(from, [&]<class T>(T) {
    const auto convert = [](T x, s64 least, u64 most, u64 if_nan) {
      if (std::isnan(x)) return if_nan;
      if (x <= static_cast<T>(least)) return static_cast<u64>(least);
      if (x >= static_cast<T>(most)) return most;
      return x < 0 ? static_cast<u64>(static_cast<s64>(x)) : static_cast<u64>(x);
    };
    return d.compute(convert, whole, d.constant(least_integer(to)), d.constant(largest_integer(to)),
                     d.constant(nan));
  });
}

Value float_to_float(Decoder& d, Type to, Type from) {
  const Rounding rounding = take_rounding(d).value_or(Rounding::nearest_even);
  const bool ftz = d.take("ftz");
  const bool saturate = d.take("sat");
  const bool relu = d.take("relu");
  const bool finite = d.take("satfinite");
  const auto convert = [&](std::size_t index, u32 shift) {
    Value x = rounded_to_whole(d, float_source(d, index, from, ftz, shift), from);
    if (from.wide() && to.bits == 16) {
      x = d.compute([](double a) { return round_to_odd(a); }, x);
    } else if (from.wide() && !to.wide()) {
      const RoundingScope scope(d, rounding);
      x = d.compute([](double a) { return static_cast<float>(a); }, x);
    } else if (to.wide() && !from.wide()) {
      x = d.compute([](float a) { return double{a}; }, x);
    }
    if (saturate) x = emit_saturation(d, x, to);
    if (relu) x = emit_relu(d, x);
    if (ftz && to == type::f32) x = emit_flush(d, x, to);
    return emit_narrowing(d, x, to.element(), rounding, finite);
  };
  if (!to.pair) return convert(1, 0);
  // Of two separate sources, the first becomes the upper element.
  const Value high = convert(1, from.pair ? from.bits : 0);
  const Value low = convert(from.pair ? 1 : 2, 0);
  if (to.bits == 16) return pack_halves(d, low, high);
  return d.compute([](u32 a, u32 b) { return a | b << 8U; }, low, high);
}

/// `cvt.pack.sat`: two saturated integers, under what was packed before.
void decode_pack(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  if (!d.take("sat") || (to.bits == 8 && !d.take("b32"))) d.unsupported();
  const Value high = saturated_integer(d, 1, to, from);
  const Value low = saturated_integer(d, 2, to, from);
  if (to.bits == 16) return d.assign(0, pack_halves(d, low, high), type::b32);
  d.assign(0,
           d.compute([](u32 a, u32 b, u32 c) { return (a & 0xffU) | (b & 0xffU) << 8U | c << 16U; }, low,
                     high, d.source(3, type::b32)),
           type::b32);
}

void decode_cvt(Decoder& d) {
  if (d.take("pack")) return decode_pack(d);
  const Type to = d.take_type();
  const Type from = d.take_type();
  if (to.is_predicate() || from.is_predicate()) d.unsupported();
  const auto convert = from.is_floating() ? (to.is_floating() ? float_to_float : float_to_integer)
                                          : (to.is_floating() ? integer_to_float : integer_to_integer);
  d.assign(0, convert(d, to, from), to);
}

}  // namespace

std::span<const Opcode> conversion_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({{"cvt", decode_cvt}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
