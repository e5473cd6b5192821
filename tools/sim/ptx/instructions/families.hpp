#pragma once

#include "sim/ptx/decoder.hpp"

namespace barecuda::sim::ptx {

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder& d);
};

// One for each file in this folder.
std::span<const Opcode> async_opcodes();
std::span<const Opcode> atomic_opcodes();
std::span<const Opcode> bit_opcodes();
std::span<const Opcode> call_opcodes();
std::span<const Opcode> collective_opcodes();
std::span<const Opcode> comparison_opcodes();
std::span<const Opcode> control_opcodes();
std::span<const Opcode> conversion_opcodes();
std::span<const Opcode> floating_opcodes();
std::span<const Opcode> integer_opcodes();
std::span<const Opcode> matrix_opcodes();
std::span<const Opcode> mbarrier_opcodes();
std::span<const Opcode> memory_opcodes();
std::span<const Opcode> move_opcodes();
std::span<const Opcode> texture_opcodes();

// Each of these calls a generic lambda with a value of the host type in which PTX's type is computed.

template <class Visit>
auto with_bits(Type type, const Visit& visit) {
  return type.wide() ? visit(u64{}) : visit(u32{});
}

template <class Visit>
auto with_integer(Type type, const Visit& visit) {
  if (!type.is_signed()) return with_bits(type, visit);
  return type.wide() ? visit(s64{}) : visit(s32{});
}

template <class Visit>
auto with_float(Type type, const Visit& visit) {
  return type.wide() ? visit(double{}) : visit(float{});
}

/// An integer operand, widened to at least 32 bits.
inline Value integer_source(Decoder& d, std::size_t index, Type type) {
  return d.extend(d.source(index, type), type);
}

/// The low 16 bits of two values, as one of 32.
inline Value pack_halves(Decoder& d, Value low, Value high) {
  return d.compute([](u32 a, u32 b) { return (a & 0xffffU) | b << 16U; }, low, high);
}

inline Value shifted_right(Decoder& d, Value value, u32 bits) {
  if (bits == 0) return value;
  if (bits == 16) return d.compute([](u32 a) { return a >> 16U; }, value);
  return d.compute([](u32 a, u32 b) { return a >> (b & 31U); }, value, d.constant(bits));
}

/// Emits the fence that `.acquire`, `.release` and `fence` imply.
void emit_fence(Decoder& d);

}  // namespace barecuda::sim::ptx
