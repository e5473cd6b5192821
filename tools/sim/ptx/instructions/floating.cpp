// Floating-point arithmetic. Halves are computed in FP32, which has enough bits that rounding twice is
// harmless. Approximate instructions give the correctly rounded result or nearly, which lies within the
// manual's bounds.
#include "sim/ptx/instructions/families.hpp"
#include "sim/ptx/instructions/numbers.hpp"

namespace barecuda::sim::ptx {
namespace {

using Inputs = std::array<Value, 3>;
/// Emits the arithmetic itself, on floats or doubles. The type is that of one element.
using Arithmetic = Value (*)(Decoder& d, Type type, Inputs x);

/// `.ftz` flushes a result that is below the normal range when rounded with all of its bits, even if rounding
/// it as a subnormal number would bring it back. Computing twice the result tells the two apart.
template <class Emit>
Value flushed_if_tiny(Decoder& d, Value y, Type type, Inputs x, Rounding rounding, const Emit& emit) {
  const bool adds = d.opcode() == "fma" || d.opcode() == "mad";
  if (!adds && d.opcode() != "mul" && d.opcode() != "div") return y;
  const auto doubled = [&](Value value) { return d.compute([](float a) { return 2 * a; }, value); };
  const Inputs larger{doubled(x[0]), x[1], adds ? doubled(x[2]) : x[2]};
  const Value twice =
      emit_widening(d, emit_narrowing(d, (RoundingScope(d, rounding), emit(d, type, larger)), type), type);
  return d.compute(
      [](float a, float b, float limit) { return std::abs(b) < limit ? std::copysign(0.0F, a) : a; }, y,
      twice, d.constant(std::bit_cast<u32>(type == type::f16 ? 0x1p-13F : 0x1p-125F)));
}

/// Everything around the arithmetic: unpacking, flushing, rounding, clamping and packing.
template <class Emit>
void decode_elementwise(Decoder& d, std::size_t inputs, const Emit& emit) {
  const Type type = d.take_type();
  const Type element = type.element();
  if (type.bits < 16 || element == type::tf32 || d.operand_count() != inputs + 1) d.unsupported();
  const Rounding rounding = take_rounding(d).value_or(Rounding::nearest_even);
  const bool ftz = d.take("ftz");
  const bool saturate = d.take("sat");
  const bool relu = d.take("relu");
  const auto one_element = [&](u32 shift) {
    Inputs x{};
    for (std::size_t i = 0; i < inputs; ++i) {
      x[i] = shifted_right(d, d.source(i + 1, type), shift);
      x[i] = emit_widening(d, ftz ? emit_flush(d, x[i], element) : x[i], element);
    }
    Value y = (RoundingScope(d, rounding), emit(d, element, x));
    if (ftz && !element.wide()) y = flushed_if_tiny(d, y, element, x, rounding, emit);
    if (saturate) y = emit_saturation(d, y, element);
    if (relu) y = emit_relu(d, y);
    y = emit_narrowing(d, y, element);
    return ftz ? emit_flush(d, y, element) : y;
  };
  const Value low = one_element(0);
  d.assign(0, type.pair ? pack_halves(d, low, one_element(16)) : low, type);
}

template <std::size_t inputs, Arithmetic arithmetic>
void elementwise(Decoder& d) {
  d.take_any({"approx", "full"});
  decode_elementwise(d, inputs, arithmetic);
}

Value float_add(Decoder& d, Type type, Inputs x) {
  return with_float(
      type, [&]<class T>(T) { return d.compute([](T a, T b) { return canonical(a + b); }, x[0], x[1]); });
}

Value float_subtract(Decoder& d, Type type, Inputs x) {
  return with_float(
      type, [&]<class T>(T) { return d.compute([](T a, T b) { return canonical(a - b); }, x[0], x[1]); });
}

Value float_multiply(Decoder& d, Type type, Inputs x) {
  return with_float(
      type, [&]<class T>(T) { return d.compute([](T a, T b) { return canonical(a * b); }, x[0], x[1]); });
}

template <class T>
struct Fused {
  T operator()(T a, T b, T c) const { return canonical(std::fma(a, b, c)); }
};

Value float_fma(Decoder& d, Type type, Inputs x) {
  if (type.bits > 16) {
    return with_float(type, [&]<class T>(T) {
      return d.produce(accelerated<Lanewise<Fused<T>>::run>(), type, {x[0], x[1], x[2]});
    });
  }
  // The product is exact in a double, and Knuth's two-sum recovers what adding to it loses.
  return d.compute(
      [](float a, float b, float c) {
        const double product = double{a} * b;
        const double sum = product + c;
        const double part = sum - product;
        return round_to_odd(sum, (product - (sum - part)) + (c - part));
      },
      x[0], x[1], x[2]);
}

Value float_divide(Decoder& d, Type type, Inputs x) {
  return with_float(
      type, [&]<class T>(T) { return d.compute([](T a, T b) { return canonical(a / b); }, x[0], x[1]); });
}

void decode_float_divide(Decoder& d) {
  if (!d.take("approx")) return elementwise<2, float_divide>(d);
  // It multiplies by a reciprocal, which is 0 for a divisor beyond 2^126.
  decode_elementwise(
      d, 2, static_cast<Arithmetic>([](Decoder& e, Type, Inputs x) {
        return e.compute(
            [](float a, float b) { return canonical(std::abs(b) > 0x1p126F ? a * flushed(1 / b) : a / b); },
            x[0], x[1]);
      }));
}

Value float_reciprocal(Decoder& d, Type type, Inputs x) {
  return float_divide(d, type,
                      {d.constant(type.wide() ? std::bit_cast<u64>(1.0) : std::bit_cast<u32>(1.0F)), x[0]});
}

Value float_root(Decoder& d, Type type, Inputs x) {
  return with_float(type,
                    [&]<class T>(T) { return d.compute([](T a) { return canonical(std::sqrt(a)); }, x[0]); });
}

Value float_reciprocal_root(Decoder& d, Type type, Inputs x) {
  return with_float(type, [&]<class T>(T) {
    return d.compute([](T a) { return canonical(static_cast<T>(1 / std::sqrt(double{a}))); }, x[0]);
  });
}

template <auto function>
Value special_function(Decoder& d, Type type, Inputs x) {
  if (type.wide()) d.unsupported();
  return d.compute([](float a) { return canonical(function(a)); }, x[0]);
}

float power_of_two(float x) { return std::exp2(x); }
float binary_logarithm(float x) { return std::log2(x); }
float sine(float x) { return std::sin(x); }
float cosine(float x) { return std::cos(x); }
float hyperbolic_tangent(float x) { return std::tanh(x); }

Value float_negate(Decoder& d, Type type, Inputs x) {
  return with_float(type, [&]<class T>(T) { return d.compute([](T a) { return canonical(-a); }, x[0]); });
}

Value float_magnitude(Decoder& d, Type type, Inputs x) {
  return with_float(type,
                    [&]<class T>(T) { return d.compute([](T a) { return canonical(std::abs(a)); }, x[0]); });
}

Value float_copy_sign(Decoder& d, Type type, Inputs x) {
  return with_float(
      type, [&]<class T>(T) { return d.compute([](T a, T b) { return std::copysign(b, a); }, x[0], x[1]); });
}

/// A NaN gives way to a number, and -0 is less than +0.
template <bool greatest, class T>
T extreme(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;
  const Bits x = std::bit_cast<Bits>(a);
  const Bits y = std::bit_cast<Bits>(b);
  const T of_equals = std::bit_cast<T>(greatest ? x & y : x | y);
  const T of_others = (greatest ? a > b : a < b) || std::isnan(b) ? a : b;
  return canonical(a == b ? of_equals : of_others);
}

template <bool greatest>
void decode_float_extreme(Decoder& d) {
  const bool keep_nan = d.take("NaN");
  const bool magnitudes = d.take("xorsign") && d.take("abs");
  decode_elementwise(d, 2, [&](Decoder& /*d*/, Type type, Inputs x) {
    const Value a = magnitudes ? float_magnitude(d, type, {x[0]}) : x[0];
    const Value b = magnitudes ? float_magnitude(d, type, {x[1]}) : x[1];
    Value y = with_float(
        type, [&]<class T>(T) { return d.compute([](T p, T q) { return extreme<greatest>(p, q); }, a, b); });
    if (keep_nan)
      y = d.compute([](float r, float p, float q) { return std::isunordered(p, q) ? canonical(p + q) : r; },
                    y, a, b);
    if (!magnitudes) return y;
    return d.compute(
        [](float r, u32 p, u32 q) { return canonical(std::copysign(r, std::bit_cast<float>(p ^ q))); }, y,
        x[0], x[1]);
  });
}

void decode_testp(Decoder& d) {
  // One bit for each of zero, subnormal, normal, infinite and NaN. PTX counts zero as normal.
  constexpr std::array<u32, 6> classes{0b00111, 0b01000, 0b01111, 0b10000, 0b00101, 0b00010};
  const u32 wanted = classes[d.choose({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})];
  const Type type = d.take_type();
  d.assign(0,
           with_float(type,
                      [&]<class T>(T) {
                        return d.compute(
                            [](T a, u32 set) {
                              // Zero, subnormal, normal, infinite and NaN are the classes 0 to 4.
                              const u32 kind = u32{a != 0} +
                                               u32{!(std::abs(a) < std::numeric_limits<T>::min())} +
                                               u32{!std::isfinite(a)} + u32{std::isnan(a)};
                              return has_lane(set, kind);
                            },
                            d.source(1, type), d.constant(wanted));
                      }),
           type::pred);
}

}  // namespace

std::span<const Opcode> floating_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"add", elementwise<2, float_add>},
      {"sub", elementwise<2, float_subtract>},
      {"mul", elementwise<2, float_multiply>},
      {"fma", elementwise<3, float_fma>},
      {"mad", elementwise<3, float_fma>},
      {"div", decode_float_divide},
      {"rcp", elementwise<1, float_reciprocal>},
      {"sqrt", elementwise<1, float_root>},
      {"rsqrt", elementwise<1, float_reciprocal_root>},
      {"ex2", elementwise<1, special_function<power_of_two>>},
      {"lg2", elementwise<1, special_function<binary_logarithm>>},
      {"sin", elementwise<1, special_function<sine>>},
      {"cos", elementwise<1, special_function<cosine>>},
      {"tanh", elementwise<1, special_function<hyperbolic_tangent>>},
      {"neg", elementwise<1, float_negate>},
      {"abs", elementwise<1, float_magnitude>},
      {"copysign", elementwise<2, float_copy_sign>},
      {"min", decode_float_extreme<false>},
      {"max", decode_float_extreme<true>},
      {"testp", decode_testp},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
