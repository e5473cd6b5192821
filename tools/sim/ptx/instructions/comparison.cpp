// Comparisons and selections.
#include "sim/ptx/instructions/families.hpp"
#include "sim/ptx/instructions/numbers.hpp"

namespace barecuda::sim::ptx {
namespace {

/// Every comparison is a set of these four relations, so one handler for each type serves them all.
enum Relation : u32 { less = 1, equal = 2, greater = 4, unordered = 8 };

u32 take_relations(Decoder& d) {
  // Each name stands at the position that its set has as a number.
  const auto set = d.take_any(
      {"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (set) return *set;
  return std::array<u32, 4>{less, less | equal, greater, greater | equal}[d.choose({"lo", "ls", "hi", "hs"})];
}

Value compared(Decoder& d, Type type, u32 relations, Value a, Value b) {
  const auto emit = [&]<class T>(T) {
    const auto holds = [](T x, T y, u32 wanted) {
      const u32 found = (x < y ? less : 0U) | (x == y ? equal : 0U) | (x > y ? greater : 0U);
      return ((found == 0 ? unordered : found) & wanted) != 0;
    };
    return d.compute(holds, a, b, d.constant(relations));
  };
  return type.is_floating() ? with_float(type, emit) : with_integer(type, emit);
}

Value selected(Decoder& d, Type type, Value if_true, Value if_false, Value predicate) {
  return with_bits(type, [&]<class T>(T) {
    return d.compute([](T a, T b, bool p) { return p ? a : b; }, if_true, if_false, predicate);
  });
}

/// What `setp` and `set` share. Its two results are those for a pair of halves, or else the test and its
/// opposite.
std::array<Value, 2> decode_test(Decoder& d, Type type, bool both) {
  const u32 relations = take_relations(d);
  const bool ftz = d.take("ftz");
  const std::optional<u32> logic = d.take_any({"and", "or", "xor"});
  const auto input = [&](std::size_t index, u32 shift) {
    const Value x = shifted_right(d, d.source(index, type), shift);
    if (!type.is_floating()) return d.extend(x, type);
    return emit_widening(d, ftz ? emit_flush(d, x, type.element()) : x, type.element());
  };
  std::array<Value, 2> results{};
  for (u32 i = 0; i < (both ? 2U : 1U); ++i) {
    const u32 shift = type.pair ? 16 * i : 0;
    results[i] =
        compared(d, type, i == 1 && !type.pair ? ~relations : relations, input(1, shift), input(2, shift));
    if (!logic) continue;
    // Bit n of the table is the result when n of the two inputs are true.
    results[i] =
        d.compute([](bool a, bool b, u32 table) { return has_lane(table, u32{a} + u32{b}); }, results[i],
                  d.source(3, type::pred), d.constant(std::array{0b100U, 0b110U, 0b010U}[*logic]));
  }
  return results;
}

void decode_setp(Decoder& d) {
  const auto outputs = d.items(0);
  if (outputs.empty() || outputs.size() > 2) d.unsupported();
  const auto results = decode_test(d, d.take_type(), outputs.size() == 2);
  for (std::size_t i = 0; i < outputs.size(); ++i) d.assign(outputs[i], results[i], type::pred);
}

void decode_set(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  const auto results = decode_test(d, from, from.pair);
  const u32 one = to.kind == Type::Kind::bf16 ? 0x3f80 : to.bits == 16 ? 0x3c00 : 0x3f800000;
  const Value truth = d.constant(to.is_floating() ? one : ~0U);
  const Value low = selected(d, type::b32, truth, {}, results[0]);
  d.assign(0, from.pair ? pack_halves(d, low, selected(d, type::b32, truth, {}, results[1])) : low, to);
}

void decode_selp(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, selected(d, type, d.source(1, type), d.source(2, type), d.source(3, type::pred)), type);
}

void decode_slct(Decoder& d) {
  const Type type = d.take_type();
  const Type tested = d.take_type();
  const Value c = d.source(3, tested);
  const Value first = compared(d, tested, greater | equal, d.take("ftz") ? emit_flush(d, c, tested) : c, {});
  d.assign(0, selected(d, type, d.source(1, type), d.source(2, type), first), type);
}

}  // namespace

std::span<const Opcode> comparison_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>(
      {{"setp", decode_setp}, {"set", decode_set}, {"selp", decode_selp}, {"slct", decode_slct}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
