// Instructions in which the lanes of a warp exchange values. In each handler the first value is the result,
// the second the member mask, and the third the lane's own contribution.
#include <algorithm>

#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

/// False if the instruction must wait for more of the lanes that its member masks name.
bool members_present(Warp& warp, const Operation& operation, Mask active) {
  const Lanes& masks = warp[operation.values[1].low];
  Mask wanted = 0;
  for_each_lane(active, [&](u32 lane) {
    if (!has_lane(masks[lane], lane)) throw Fault{lane, "it is not in its own member mask"};
    wanted |= masks[lane];
  });
  return warp.converge(wanted);
}

/// Gives each lane `result(members, lane)`, where the members are the running lanes of its mask.
template <class Result>
void exchange(Warp& warp, const Operation& operation, Mask active, const Result& result) {
  if (!members_present(warp, operation, active)) return;
  Lanes results{};
  for_each_lane(
      active, [&](u32 lane) { results[lane] = result(warp[operation.values[1].low][lane] & active, lane); });
  warp.write(operation.values[0].low, results, active);
}

enum class Shuffle { up, down, butterfly, indexed };

/// The further values are b, c and the predicate that says whether the source lane was in range.
template <Shuffle mode>
void shuffle(Warp& warp, const Operation& operation, Mask active) {
  if (!members_present(warp, operation, active)) return;
  const Lanes& values = warp[operation.values[2].low];
  Lanes results;
  Mask in_range = 0;
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const u32 b = warp[operation.values[3].low][lane] & 31U;
    const u32 c = warp[operation.values[4].low][lane];
    const u32 segment = c >> 8U & 31U;
    const u32 limit = (lane & segment) | (c & 31U & ~segment);
    const u32 from = mode == Shuffle::up          ? lane - b
                     : mode == Shuffle::down      ? lane + b
                     : mode == Shuffle::butterfly ? lane ^ b
                                                  : (lane & segment) | (b & ~segment);
    const bool valid =
        mode == Shuffle::up ? static_cast<s32>(from) >= static_cast<s32>(limit) : from <= limit;
    const u32 source = valid ? from : lane;
    // What a lane that takes no part would give is undefined, and is best made obvious.
    results[lane] = has_lane(active, source) ? values[source] : 0xffcdcdcdU;
    in_range |= u32{valid} << lane;
  }
  warp.write(operation.values[0].low, results, active);
  warp.write_predicate(operation.values[5].low, in_range, active);
}

/// The second of the results "d|p", or somewhere to put it.
Value optional_predicate(Decoder& d) {
  return d.items(0).size() == 2 ? d.destination(d.items(0)[1], type::pred) : d.temporary(type::pred);
}

void decode_shfl(Decoder& d) {
  constexpr std::array modes{shuffle<Shuffle::up>, shuffle<Shuffle::down>, shuffle<Shuffle::butterfly>,
                             shuffle<Shuffle::indexed>};
  d.choose({"sync"});
  const Handler handler = modes[d.choose({"up", "down", "bfly", "idx"})];
  const Type type = d.take_type();
  const std::array in{d.source(4, type), d.source(1, type), d.source(2, type), d.source(3, type)};
  if (d.items(0).empty()) d.unsupported();
  d.emit(handler, {d.destination(d.items(0)[0], type), in[0], in[1], in[2], in[3], optional_predicate(d)});
}

void ballot(Warp& warp, const Operation& operation, Mask active) {
  const Mask votes = warp.predicates[operation.values[2].low];
  exchange(warp, operation, active, [&](Mask members, u32 /*lane*/) { return members & votes; });
}

void decode_vote(Decoder& d) {
  enum Mode { count, any, all, uniform };
  d.choose({"sync"});
  const u32 mode = d.choose({"ballot", "any", "all", "uni"});
  const Value members = d.source(2, type::b32);
  const Value vote = d.source(1, type::pred);
  const Value ayes = d.produce(ballot, type::b32, {members, vote});
  if (mode == count) return d.assign(0, ayes, d.take_type());
  const Value voters = d.produce(ballot, type::b32, {members, Value{}});
  const auto decide = [](u32 yes, u32 everyone, u32 how) {
    return how == any ? yes != 0 : yes == everyone || (how == uniform && yes == 0);
  };
  d.assign(0, d.compute(decide, ayes, voters, d.constant(mode)), d.take_type());
}

void match_values(Warp& warp, const Operation& operation, Mask active) {
  exchange(warp, operation, active, [&](Mask members, u32 lane) {
    Mask same = 0;
    for_each_lane(members, [&](u32 other) {
      if (warp.wide(operation.values[2], other) == warp.wide(operation.values[2], lane)) same |= 1U << other;
    });
    return same;
  });
}

void decode_match(Decoder& d) {
  d.choose({"sync"});
  const bool all = d.choose({"any", "all"}) == 1;
  const Value members = d.source(2, type::b32);
  const Value same = d.produce(match_values, type::b32, {members, d.source(1, d.take_type())});
  if (!all) return d.assign(0, same, type::b32);
  const Value present = d.produce(ballot, type::b32, {members, Value{}});
  const Value result = d.compute([](u32 a, u32 b) { return a == b ? a : 0; }, same, present);
  const auto outputs = d.items(0);
  if (outputs.empty()) d.unsupported();
  if (outputs.size() == 2) d.assign(outputs[1], d.compute([](u32 a) { return a != 0; }, result), type::pred);
  d.assign(outputs[0], result, type::b32);
}

/// `flags` is the reduction, in the order of `decode_redux`.
void reduce_lanes(Warp& warp, const Operation& operation, Mask active) {
  const Lanes& values = warp[operation.values[2].low];
  const u32 sign = operation.type.is_signed() ? 0x80000000U : 0;
  exchange(warp, operation, active, [&](Mask members, u32 /*lane*/) {
    u32 a = values[first_lane(members)];
    for_each_lane(members & (members - 1), [&](u32 other) {
      const u32 b = values[other];
      const bool smaller = (a ^ sign) < (b ^ sign);
      a = std::array{a + b, smaller ? a : b, smaller ? b : a, a & b, a | b, a ^ b}[operation.flags];
    });
    return a;
  });
}

void decode_redux(Decoder& d) {
  d.choose({"sync"});
  const u32 reduction = d.choose({"add", "min", "max", "and", "or", "xor"});
  const Type type = d.take_type();
  if (type.is_floating()) d.unsupported();
  const std::array in{d.source(2, type), d.source(1, type)};
  Operation& operation = d.emit(reduce_lanes, {d.destination(d.operand(0), type), in[0], in[1]});
  operation.flags = static_cast<u8>(reduction);
  operation.type = type;
}

void decode_elect(Decoder& d) {
  d.choose({"sync"});
  if (d.items(0).size() != 2) d.unsupported();
  const Value present = d.produce(ballot, type::b32, {d.source(1, type::b32), Value{}});
  const Value leader = d.compute([](u32 lanes) { return first_lane(lanes); }, present);
  const Value own_lane{d.linker.preset(0, special_register("%laneid")->source)};
  d.assign(d.items(0)[1], d.compute([](u32 a, u32 b) { return a == b; }, leader, own_lane), type::pred);
  d.assign(d.items(0)[0], leader, type::b32);
}

void decode_activemask(Decoder& d) {
  const Handler handler = [](Warp& warp, const Operation& operation, Mask active) {
    Lanes row;
    row.fill(active);
    warp.write(operation.values[0].low, row, active);
  };
  d.assign(0, d.produce(handler, type::b32, {}), d.take_type());
}

}  // namespace

std::span<const Opcode> collective_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"shfl", decode_shfl},
      {"vote", decode_vote},
      {"match", decode_match},
      {"redux", decode_redux},
      {"elect", decode_elect},
      {"activemask", decode_activemask},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
