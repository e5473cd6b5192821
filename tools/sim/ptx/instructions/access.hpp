#pragma once

// What the families that touch memory share.

#include "sim/ptx/cluster.hpp"
#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {

/// Emits an operation whose first value is the base of an address.
inline Operation& emit_access(Decoder& d, Handler handler, const Address& address,
                              std::span<const Value> values) {
  Operation& operation = d.emit(handler, {address.base});
  if (values.size() >= operation.values.size()) d.unsupported();
  std::ranges::copy(values, operation.values.begin() + 1);
  operation.space = address.space;
  operation.immediate = address.offset;
  return operation;
}

inline Address address_in(const Operation& operation) noexcept {
  return {operation.space, operation.values[0], operation.immediate};
}

/// The memory-order modifiers of a load, a store or an atomic. One thread runs at a time, so only the search
/// for races and the scheduler care about them.
struct Ordering {
  bool strong = false;
  bool acquires = false;
  bool releases = false;
};
Ordering take_ordering(Decoder& d);

/// `cp.async.bulk`, once those three words have been taken.
void decode_bulk_copy(Decoder& d);

/// Notes that the blocks of this kernel may observe each other through an access to this space.
inline void note_strong_access(Decoder& d, Space space) noexcept {
  if (space == Space::generic || space == Space::global) d.linker.program.communicates = true;
}

/// The elements that `.v2`, `.v4` or `.v8` ask for.
inline u32 take_vector_length(Decoder& d) {
  const std::optional<u32> vector = d.take_any({"v2", "v4", "v8"});
  return vector ? 2U << *vector : 1;
}

}  // namespace barecuda::sim::ptx
