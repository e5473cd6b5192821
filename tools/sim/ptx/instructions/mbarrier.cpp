// Barriers in shared memory, and the bulk copies that complete on them. Copies through tensor maps are not
// here.
#include <cstring>

#include "sim/ptx/instructions/access.hpp"

namespace barecuda::sim::ptx {
namespace {

constexpr u32 bulk_alignment = 16;

u32 offset_in_shared(const Warp& warp, const std::byte* at) noexcept {
  return static_cast<u32>(at - warp.cluster->shared.data());
}

u32 barrier_offset(Warp& warp, u32 lane, const Address& address) {
  const u64 at = warp.wide(address.base, lane) + address.offset;
  return offset_in_shared(warp, locate_one(warp, lane, address.space, at, 8, 8, Intent::write));
}

MemoryBarrier& barrier_at(Warp& warp, u32 lane, Address address) {
  const auto found = warp.cluster->memory_barriers.find(barrier_offset(warp, lane, address));
  if (found == warp.cluster->memory_barriers.end())
    throw Fault{lane, "it uses an mbarrier that nothing has initialised"};
  return found->second;
}

/// Counts arrivals and bytes, and ends the phase if they were the last.
void signal(Warp& warp, u32 lane, MemoryBarrier& barrier, u32 arrivals, s64 bytes) {
  if (arrivals > barrier.pending) throw Fault{lane, "more threads arrive at this mbarrier than it expects"};
  warp.cluster->order.release(warp.index, barrier.arriving);
  barrier.pending -= arrivals;
  barrier.transactions += bytes;
  if (barrier.pending != 0 || barrier.transactions != 0) return;
  ++barrier.phase;
  barrier.pending = barrier.expected;
  barrier.completed = barrier.arriving;
  for (Warp& waiting : warp.cluster->warps) waiting.resume(Wait::memory_barrier);
}

/// The value after the address is the number of arrivals that make a phase.
void initialise_barrier(Warp& warp, const Operation& operation, Mask active) {
  for_each_lane(active, [&](u32 lane) {
    const u32 count = warp[operation.values[1].low][lane];
    warp.cluster->memory_barriers[barrier_offset(warp, lane, address_in(operation))] = {count, count};
  });
}

/// The values after the address are the arrivals, the bytes to expect, and the row that gets the phase.
void signal_barrier(Warp& warp, const Operation& operation, Mask active) {
  for_each_lane(active, [&](u32 lane) {
    MemoryBarrier& barrier = barrier_at(warp, lane, address_in(operation));
    warp[operation.values[3].low][lane] = barrier.phase;
    signal(warp, lane, barrier, warp[operation.values[1].low][lane], warp[operation.values[2].low][lane]);
  });
}

/// The values after the address are the phase, of which only the parity counts, and the result. `try_wait`
/// sleeps until it would succeed, so that a barrier that never completes is reported rather than polled for
/// ever.
template <bool sleeps>
void test_barrier(Warp& warp, const Operation& operation, Mask active) {
  Mask passed = 0;
  for_each_lane(active, [&](u32 lane) {
    const MemoryBarrier& barrier = barrier_at(warp, lane, address_in(operation));
    if ((barrier.phase ^ warp[operation.values[1].low][lane]) % 2 == 0) return;
    passed |= 1U << lane;
    warp.cluster->order.acquire(warp.index, barrier.completed);
  });
  warp.write_predicate(operation.values[2].low, passed, active);
  if (passed == active) return;
  ++warp.polls;
  if (sleeps) warp.suspend(active & ~passed, warp.pc - 1, Wait::memory_barrier);
}

void decode_mbarrier(Decoder& d) {
  enum Kind { init, inval, arrive, expect, test_wait, try_wait };
  const u32 kind = d.choose({"init", "inval", "arrive", "expect_tx", "test_wait", "try_wait"});
  take_ordering(d);
  d.take_type();
  const Address address = d.address(kind == arrive || kind >= test_wait ? 1 : 0, d.take_space());
  if (kind == init) {
    emit_access(d, initialise_barrier, address, std::array{d.source(1, type::b32)});
  } else if (kind == expect) {
    emit_access(d, signal_barrier, address,
                std::array{Value{}, d.source(1, type::b32), d.temporary(type::b32)});
  } else if (kind == arrive) {
    d.take("noComplete");
    const Value one = d.constant(1);
    const Value amount = d.operand_count() == 3 ? d.source(2, type::b32) : one;
    const Value phase = d.temporary(type::b32);
    emit_access(d, signal_barrier, address,
                d.take("expect_tx") ? std::array{one, amount, phase} : std::array{amount, Value{}, phase});
    d.assign(0, phase, type::b64);
  } else if (kind != inval) {
    d.take("parity");
    emit_access(d, kind == try_wait ? test_barrier<true> : test_barrier<false>, address,
                std::array{d.source(2, type::b32), d.destination(d.operand(0), type::pred)});
  }
}

/// The values after the destination are the source, the size and, if `flags` is set, the barrier. The copy
/// happens at once, in the issuing thread's name, so other threads must wait on the barrier to be ordered
/// after it.
template <Space from_space>
void copy_in_bulk(Warp& warp, const Operation& operation, Mask active) {
  for_each_lane(active, [&](u32 lane) {
    const u32 bytes = warp[operation.values[2].low][lane];
    if (bytes % bulk_alignment != 0) throw Fault{lane, "a bulk copy's size is not a multiple of 16"};
    const u64 destination = warp.wide(operation.values[0], lane) + operation.immediate;
    std::byte* to =
        locate_one(warp, lane, operation.space, destination, bytes, bulk_alignment, Intent::write);
    const std::byte* from = locate_one(warp, lane, from_space, warp.wide(operation.values[1], lane), bytes,
                                       bulk_alignment, Intent::read);
    Lanes offsets{};
    if (from_space == Space::shared) {
      offsets[lane] = offset_in_shared(warp, from);
      warp.cluster->shadow.read(warp, 1U << lane, offsets, bytes, Shadow::Unwritten::allowed);
    }
    if (operation.space == Space::shared) {
      offsets[lane] = offset_in_shared(warp, to);
      warp.cluster->shadow.write(warp, 1U << lane, offsets, bytes, all_lanes);
    }
    std::memmove(to, from, bytes);
    if (operation.flags != 0)
      signal(warp, lane, barrier_at(warp, lane, {Space::shared, operation.values[3]}), 0, -s64{bytes});
  });
}

}  // namespace

void decode_bulk_copy(Decoder& d) {
  if (d.take_any({"commit_group", "wait_group", "prefetch"})) return d.ignore({""});
  if (d.take_any({"tensor", "multicast::cluster"})) d.unsupported();
  d.ignore({"L2::"});
  const bool signals = d.choose({"bulk_group", "mbarrier::complete_tx::bytes"}) == 1;
  if (!signals) d.choose({"global"});
  const Space from = signals && d.take("global") ? Space::global : Space::shared;
  d.ignore({"shared"});
  const Address to = d.address(0, signals ? Space::shared : Space::global);
  const std::array values{d.whole_address(d.address(1, from)), d.source(2, type::b32),
                          signals ? d.whole_address(d.address(3, Space::shared)) : Value{}};
  emit_access(d, from == Space::shared ? copy_in_bulk<Space::shared> : copy_in_bulk<Space::global>, to,
              values)
      .flags = signals ? 1 : 0;
}

std::span<const Opcode> mbarrier_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({{"mbarrier", decode_mbarrier}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
