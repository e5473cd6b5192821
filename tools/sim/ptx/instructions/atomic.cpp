// `atom` and `red`. Lanes take their turns in order, and a kernel with global atomics runs on one host
// thread, so a floating-point sum has the same bits every time.
#include <cstring>

#include "sim/ptx/instructions/access.hpp"
#include "sim/ptx/instructions/numbers.hpp"

namespace barecuda::sim::ptx {
namespace {

enum class Update : u8 {
  add,
  least,
  greatest,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare,
  increment,
  decrement
};

template <Format format>
u64 updated_halves(Update update, u64 old, u64 operand) {
  u64 result = 0;
  for (const u32 shift : {0U, 16U}) {
    const float a = decode_float<format>(static_cast<u32>(old >> shift));
    const float b = decode_float<format>(static_cast<u32>(operand >> shift));
    const float c = update == Update::add     ? a + b
                    : update == Update::least ? std::fmin(a, b)
                                              : std::fmax(a, b);
    result |= encode_float<format>(c, Rounding::nearest_even, false) << shift;
  }
  return result;
}

u64 updated_float(Update update, Type type, u64 old, u64 operand, bool in_shared) {
  if (type.kind == Type::Kind::bf16) return updated_halves<bf16_format>(update, old, operand);
  if (type.bits == 16) return updated_halves<f16_format>(update, old, operand);
  if (type.wide()) return std::bit_cast<u64>(std::bit_cast<double>(old) + std::bit_cast<double>(operand));
  const auto a = std::bit_cast<float>(static_cast<u32>(old));
  const auto b = std::bit_cast<float>(static_cast<u32>(operand));
  // The adder in the L2 cache flushes subnormal numbers.
  return std::bit_cast<u32>(canonical(in_shared ? a + b : flushed(flushed(a) + flushed(b))));
}

u64 updated_integer(Update update, Type type, u64 old, u64 b, u64 c) {
  const u64 sign = type.is_signed() ? u64{1} << (type.bits - 1U) : 0;
  switch (update) {
    case Update::add: return old + b;
    case Update::least: return (old ^ sign) < (b ^ sign) ? old : b;
    case Update::greatest: return (old ^ sign) > (b ^ sign) ? old : b;
    case Update::bit_and: return old & b;
    case Update::bit_or: return old | b;
    case Update::bit_xor: return old ^ b;
    case Update::exchange: return b;
    case Update::compare: return old == b ? c : old;
    case Update::increment: return old >= b ? 0 : old + 1;
    case Update::decrement: return old == 0 || old > b ? b : old - 1;
  }
  return old;
}

/// The values are the address, the result and two operands. `flags` is the update.
void update_atomically(Warp& warp, const Operation& operation, Mask active) {
  const Type type = operation.type;
  const u32 bytes = type.bytes();
  Located located;
  locate(warp, address_in(operation), active, bytes, Intent::write, located);
  const auto update = static_cast<Update>(operation.flags);
  if (Shadow& shadow = warp.cluster->shadow; located.shared != 0) {
    if (update != Update::exchange) shadow.read(warp, located.shared, located.shared_offset, bytes);
    shadow.write(warp, located.shared, located.shared_offset, bytes, all_lanes);
  }
  const u64 own_bits = ~u64{0} >> (64 - 8 * bytes);
  const Value result = operation.values[1];
  for_each_lane(active, [&](u32 lane) {
    u64 old = 0;
    std::memcpy(&old, located.at[lane], bytes);
    const u64 b = warp.wide(operation.values[2], lane) & own_bits;
    const u64 fresh = type.is_floating()
                          ? updated_float(update, type, old, b, has_lane(located.shared, lane))
                          : updated_integer(update, type, old, b, warp.wide(operation.values[3], lane));
    std::memcpy(located.at[lane], &fresh, bytes);
    warp[result.low][lane] = static_cast<u32>(old);
    if (type.wide()) warp[result.high][lane] = static_cast<u32>(old >> 32U);
    warp.last_store[lane] = warp.pc;
  });
  ++warp.polls;
}

template <bool returns>
void decode_atomic(Decoder& d) {
  const Ordering ordering = take_ordering(d);
  const u32 update = d.choose({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  d.take("noftz");
  const u32 length = take_vector_length(d);
  const Type type = d.take_type();
  const std::size_t first = returns ? 1 : 0;
  Address address = d.address(first, d.take_space());
  const auto operands = d.items(first + 1);
  if (type.is_predicate() || operands.size() != length || (returns && d.items(0).size() != length))
    d.unsupported();
  note_strong_access(d, address.space);

  if (ordering.releases) emit_fence(d);
  std::vector<Value> olds;
  for (u32 i = 0; i < length; ++i, address.offset += type.bytes()) {
    olds.push_back(d.temporary(type));
    const Value replacement =
        static_cast<Update>(update) == Update::compare ? d.source(first + 2, type) : Value{};
    Operation& operation = emit_access(d, update_atomically, address,
                                       std::array{olds[i], d.source(operands[i], type), replacement});
    operation.type = type;
    operation.flags = static_cast<u8>(update);
    operation.strong = true;
  }
  if (ordering.acquires) emit_fence(d);
  for (u32 i = 0; returns && i < length; ++i) d.assign(d.items(0)[i], olds[i], type);
}

}  // namespace

std::span<const Opcode> atomic_opcodes() {
  static constexpr auto opcodes =
      std::to_array<Opcode>({{"atom", decode_atomic<true>}, {"red", decode_atomic<false>}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
