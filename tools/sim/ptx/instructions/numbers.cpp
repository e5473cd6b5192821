#include "sim/ptx/instructions/numbers.hpp"

#include <cfenv>

#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

void set_host_rounding(Warp& /*warp*/, const Operation& operation, Mask /*active*/) {
  std::fesetround(std::array{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}[operation.immediate]);
}

template <Format format>
Value widening(Decoder& d, Value value) {
  return d.compute([](u32 bits) { return decode_float<format>(bits); }, value);
}

template <Format format>
Value narrowing(Decoder& d, Value value, Rounding rounding, bool saturate) {
  if constexpr (format.sign() == 0x8000) {
    if (rounding == Rounding::nearest_even && !saturate)
      return d.compute([](float x) { return encode_float<format>(x, Rounding::nearest_even, false); }, value);
  }
  return d.compute(
      [](float x, u32 mode, u32 finite) {
        return encode_float<format>(x, static_cast<Rounding>(mode), finite != 0);
      },
      value, d.constant(static_cast<u32>(rounding)), d.constant(saturate ? 1 : 0));
}

}  // namespace

std::optional<Rounding> take_rounding(Decoder& d) {
  const std::optional<u32> mode = d.take_any({"rn", "rz", "rm", "rp", "rna"});
  return mode ? std::optional(static_cast<Rounding>(*mode)) : std::nullopt;
}

RoundingScope::RoundingScope(Decoder& d, Rounding rounding)
    : decoder_(d), directed_(rounding != Rounding::nearest_even) {
  if (rounding == Rounding::nearest_away) d.unsupported();
  if (directed_) d.emit(set_host_rounding).immediate = static_cast<u32>(rounding);
}

RoundingScope::~RoundingScope() {
  if (directed_) decoder_.emit(set_host_rounding);
}

Value emit_widening(Decoder& d, Value value, Type from) {
  switch (from.kind) {
    case Type::Kind::bf16: return widening<bf16_format>(d, value);
    case Type::Kind::e4m3: return widening<e4m3_format>(d, value);
    case Type::Kind::e5m2: return widening<e5m2_format>(d, value);
    default: return from.bits == 16 ? widening<f16_format>(d, value) : value;
  }
}

Value emit_narrowing(Decoder& d, Value value, Type to, Rounding rounding, bool saturate) {
  switch (to.kind) {
    case Type::Kind::bf16: return narrowing<bf16_format>(d, value, rounding, saturate);
    case Type::Kind::e4m3: return narrowing<e4m3_format>(d, value, rounding, saturate);
    case Type::Kind::e5m2: return narrowing<e5m2_format>(d, value, rounding, saturate);
    case Type::Kind::tf32:
      return d.compute([](u32 bits) { return bits << 13U; },
                       narrowing<tf32_format>(d, value, rounding, saturate));
    default: return to.bits == 16 ? narrowing<f16_format>(d, value, rounding, saturate) : value;
  }
}

Value emit_flush(Decoder& d, Value value, Type type) {
  if (type.wide()) return d.compute([](double x) { return flushed(x); }, value);
  const u32 exponent = type.bits == 32 ? 0x7f800000U : type.kind == Type::Kind::bf16 ? 0x7f80U : 0x7c00U;
  return d.compute([](u32 bits, u32 field, u32 sign) { return (bits & field) == 0 ? bits & sign : bits; },
                   value, d.constant(exponent), d.constant(1U << (type.bits - 1U)));
}

Value emit_saturation(Decoder& d, Value value, Type type) {
  return with_float(type, [&]<class T>(T) {
    return d.compute([](T x) { return x > 0 ? (x < 1 ? x : T{1}) : T{0}; }, value);
  });
}

Value emit_relu(Decoder& d, Value value) {
  return d.compute([](float x) { return x <= 0 ? 0.0F : x; }, value);
}

}  // namespace barecuda::sim::ptx
