// Loads, stores and fences.
#include <cstring>

#include "sim/ptx/instructions/access.hpp"

namespace barecuda::sim::ptx {
namespace {

// Both handlers move `count` words of type `Word` for each lane, to or from the rows after the address.
// A 64-bit element is two words.

template <class Word>
void load_words(Warp& warp, const Operation& operation, Mask active) {
  const u32 bytes = operation.count * u32{sizeof(Word)};
  Located located;
  locate(warp, address_in(operation), active, bytes, Intent::read, located);
  if (located.shared != 0) warp.cluster->shadow.read(warp, located.shared, located.shared_offset, bytes);
  for (u32 i = 0; i < operation.count; ++i) {
    Lanes& row = warp[operation.values[1 + i].low];
    for_each_lane(active, [&](u32 lane) {
      Word word;
      std::memcpy(&word, located.at[lane] + i * sizeof word, sizeof word);
      row[lane] = word;
    });
  }
  warp.polls += operation.strong ? 1 : 0;
}

template <class Word>
void store_words(Warp& warp, const Operation& operation, Mask active) {
  const u32 bytes = operation.count * u32{sizeof(Word)};
  Located located;
  locate(warp, address_in(operation), active, bytes, Intent::write, located);
  Mask changing = 0;
  for (u32 i = 0; i < operation.count; ++i) {
    const Lanes& row = warp[operation.values[1 + i].low];
    for_each_lane(active, [&](u32 lane) {
      const auto word = static_cast<Word>(row[lane]);
      std::byte* to = located.at[lane] + i * sizeof word;
      if (has_lane(located.shared, lane) && std::memcmp(to, &word, sizeof word) != 0) changing |= 1U << lane;
      std::memcpy(to, &word, sizeof word);
    });
  }
  if (located.shared != 0)
    warp.cluster->shadow.write(warp, located.shared, located.shared_offset, bytes, changing);
  if (operation.space != Space::local)
    for_each_lane(active, [&](u32 lane) { warp.last_store[lane] = warp.pc; });
}

/// The commonest load needs no work for each lane.
void load_parameter(Warp& warp, const Operation& operation, Mask active) {
  const u32 bytes = operation.count * 4U;
  const std::byte* from =
      locate_one(warp, first_lane(active), Space::parameter, operation.immediate, bytes, bytes, Intent::read);
  for (u32 i = 0; i < operation.count; ++i, from += 4) {
    u32 word = 0;
    std::memcpy(&word, from, sizeof word);
    Lanes row;
    row.fill(word);
    warp.write(operation.values[1 + i].low, row, active);
  }
}

void order_by_fence(Warp& warp, const Operation& /*operation*/, Mask /*active*/) {
  Cluster& cluster = *warp.cluster;
  cluster.order.release(warp.index, cluster.fenced);
  cluster.order.acquire(warp.index, cluster.fenced);
}

template <Intent intent>
void decode_transfer(Decoder& d) {
  constexpr bool loading = intent == Intent::read;
  const Ordering ordering = take_ordering(d);
  d.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  d.take("nc");
  const u32 length = take_vector_length(d);
  const Type type = d.take_type();
  const Address address = d.address(loading ? 1 : 0, d.take_space());
  const auto elements = d.items(loading ? 0 : 1);
  if (elements.size() != length || type.is_predicate()) d.unsupported();

  std::vector<Value> registers;
  std::vector<Value> words;
  for (const Operand& element : elements) {
    registers.push_back(loading ? d.destination(element, type) : d.source(element, type));
    words.push_back({registers.back().low});
    if (type.wide()) words.push_back({registers.back().high});
  }
  constexpr std::array loads{load_words<u8>, load_words<u16>, load_words<u32>};
  constexpr std::array stores{store_words<u8>, store_words<u16>, store_words<u32>};
  const u32 size = std::min(type.bytes() / 2, 2U);
  const bool uniform = loading && size == 2 && address.space == Space::parameter && address.base.low == 0;

  if (ordering.releases) emit_fence(d);
  Operation& operation =
      emit_access(d, uniform ? load_parameter : (loading ? loads : stores)[size], address, words);
  operation.count = static_cast<u8>(words.size());
  operation.strong = ordering.strong;
  if (ordering.strong) note_strong_access(d, address.space);
  if (ordering.acquires) emit_fence(d);
  if (!loading) return;
  // Narrow words arrive zero-extended to 32 bits.
  const Type loaded = type.is_signed() || type.bytes() >= 4 ? type : type::b32;
  for (u32 i = 0; i < length; ++i) d.assign(elements[i], registers[i], loaded);
}

void decode_fence(Decoder& d) {
  d.ignore({""});
  emit_fence(d);
}

/// Hints that change no result.
void decode_hint(Decoder& d) { d.ignore({""}); }

void decode_createpolicy(Decoder& d) {
  d.ignore({""});
  d.assign(0, {}, type::b64);
}

}  // namespace

void emit_fence(Decoder& d) { d.emit(order_by_fence); }

Ordering take_ordering(Decoder& d) {
  d.ignore({"L1::", "L2::"});
  d.take_any({"cta", "cluster", "gpu", "sys"});
  d.take_any({"weak", "mmio"});
  if (d.take("acquire")) return {.strong = true, .acquires = true};
  if (d.take("release")) return {.strong = true, .releases = true};
  if (d.take("acq_rel")) return {true, true, true};
  return {.strong = d.take_any({"volatile", "relaxed"}).has_value()};
}

std::span<const Opcode> memory_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"ld", decode_transfer<Intent::read>},
      {"ldu", decode_transfer<Intent::read>},
      {"st", decode_transfer<Intent::write>},
      {"fence", decode_fence},
      {"membar", decode_fence},
      {"prefetch", decode_hint},
      {"prefetchu", decode_hint},
      {"applypriority", decode_hint},
      {"discard", decode_hint},
      {"createpolicy", decode_createpolicy},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
