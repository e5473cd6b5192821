// Moves, packing and unpacking, and conversions of addresses.
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

/// The type of each of the `count` parts of a packed value.
Type part_type(Decoder& d, Type whole, std::size_t count) {
  if ((count != 2 && count != 4) || whole.bytes() < count) d.unsupported();
  return {Type::Kind::untyped, static_cast<u8>(std::size_t{8} * whole.bytes() / count)};
}

Value packed(Decoder& d, std::span<const Operand> parts, Type part) {
  if (parts.size() == 1) return d.source(parts[0], part);
  const std::size_t half = parts.size() / 2;
  const Value low = packed(d, parts.first(half), part);
  const Value high = packed(d, parts.last(half), part);
  if (half * part.bits == 32) return {low.low, high.low};
  if (half * part.bits == 16) return pack_halves(d, low, high);
  return d.compute([](u32 a, u32 b) { return (a & 0xffU) | b << 8U; }, low, high);
}

void decode_mov(Decoder& d) {
  const Type type = d.take_type();
  if (const auto parts = d.items(1); parts.size() != 1)
    return d.assign(0, packed(d, parts, part_type(d, type, parts.size())), type);
  const Value value = d.source(1, type);
  if (const Symbol* named = d.operand(1).symbol; named != nullptr && named->kind == Symbol::Kind::function)
    d.linker.require(d.linker.module.functions[named->index]);
  const auto parts = d.items(0);
  if (parts.size() == 1) return d.assign(0, value, type);
  const Type part = part_type(d, type, parts.size());
  for (u32 i = 0; i < parts.size(); ++i) {
    const u32 position = i * part.bits;
    d.assign(parts[i], shifted_right(d, {position < 32 ? value.low : value.high}, position % 32), part);
  }
}

void decode_cvta(Decoder& d) {
  const bool from_generic = d.take("to");
  const Space space = d.take_space();
  const Type type = d.take_type();
  Value address = d.source(1, type);
  if (window_of(space) != 0) address.high = from_generic ? Row{0} : d.constant(window_of(space)).low;
  d.assign(0, address, type);
}

void decode_isspacep(Decoder& d) {
  const Space space = d.take_space();
  if (space == Space::constant) d.unsupported();
  d.assign(0,
           d.compute([](u64 address, u32 wanted) { return static_cast<u32>(space_of(address)) == wanted; },
                     d.source(1, type::b64), d.constant(static_cast<u32>(space))),
           type::pred);
}

/// The same shared variable in another block of the cluster.
void decode_mapa(Decoder& d) {
  d.take_space();
  const Type type = d.take_type();
  const Value address = d.source(1, type);
  const auto map = [](u32 offset, u32 rank) {
    return offset % (1U << shared_rank_shift) | (rank + 1) << shared_rank_shift;
  };
  d.assign(0, {d.compute(map, address, d.source(2, type::b32)).low, address.high}, type);
}

}  // namespace

std::span<const Opcode> move_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>(
      {{"mov", decode_mov}, {"cvta", decode_cvta}, {"isspacep", decode_isspacep}, {"mapa", decode_mapa}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
