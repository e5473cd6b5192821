// Branches, exits and barriers.
#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/instructions/families.hpp"

namespace barecuda::sim::ptx {
namespace {

void take_branch(Warp& warp, const Operation& operation, Mask active) {
  warp.jump(active, static_cast<u32>(operation.immediate));
}

void take_indexed_branch(Warp& warp, const Operation& operation, Mask active) {
  const std::vector<u32>& targets = warp.cluster->program.origins[warp.pc - 1].targets;
  for_each_lane(active, [&](u32 lane) {
    const u32 index = warp[operation.values[0].low][lane];
    if (index >= targets.size()) throw Fault{lane, detail::cat("the table has no target ", index)};
    warp.suspend(1U << lane, targets[index], Wait::nothing);
  });
}

void decode_bra(Decoder& d) {
  d.take("uni");
  d.emit(take_branch);
  d.branches_to(d.operand(0));
  d.never_returns();
}

void decode_brx(Decoder& d) {
  d.take("uni");
  d.choose({"idx"});
  d.emit(take_indexed_branch, {d.source(0, type::b32)});
  for (const Operand& label : d.operand(1).items) d.branches_to(label);
  d.never_returns();
}

void decode_trap(Decoder& d) {
  d.emit([](Warp&, const Operation&, Mask active) { throw Fault{first_lane(active), "it traps"}; });
  d.never_returns();
}

void decode_nanosleep(Decoder& d) {
  d.take_type();
  d.emit([](Warp& warp, const Operation&, Mask) { ++warp.polls; });
}

/// Kernels run one after another, so a dependent launch has nothing to wait for.
void decode_no_effect(Decoder& d) { d.ignore({""}); }

enum BarrierFlags : u8 { barrier_waits = 1, barrier_aligned = 2 };

/// The values are the barrier's number, its count of threads, and the predicate of `bar.red`.
void arrive_at_block_barrier(Warp& warp, const Operation& operation, Mask active) {
  const u32 lane = first_lane(active);
  const u32 number = warp[operation.values[0].low][lane];
  const u32 expected = warp[operation.values[1].low][lane];
  if (number >= warp.block->barriers.size() || expected % warp_size != 0)
    throw Fault{lane, detail::cat("there is no barrier ", number, " for ", expected, " threads")};
  for (const Path& other : warp.paths) {
    if ((operation.flags & barrier_aligned) == 0 || other.wait != Wait::block_barrier || other.pc == warp.pc)
      continue;
    throw Fault{lane, detail::cat("it misses the barrier at PTX line ",
                                  warp.cluster->program.origins[other.pc - 1].line,
                                  ", at which other threads of its warp wait")};
  }
  Barrier& barrier = warp.block->barriers[number];
  barrier.votes += static_cast<u32>(std::popcount(active & warp.predicates[operation.values[2].low]));
  barrier.voters += static_cast<u32>(std::popcount(active));
  if ((operation.flags & barrier_waits) != 0) warp.suspend(active, warp.pc, Wait::block_barrier, number);
  warp.cluster->arrive(warp, active, barrier, expected);
}

/// Gives the votes in the low half, and the voters in the high half.
void read_barrier_votes(Warp& warp, const Operation& operation, Mask active) {
  for_each_lane(active, [&](u32 lane) {
    warp[operation.values[0].low][lane] = warp.barrier_votes;
    warp[operation.values[0].high][lane] = warp.barrier_voters;
  });
}

void decode_block_barrier(Decoder& d, bool aligned) {
  enum Kind { sync, arrive, reduce };
  const u32 kind = d.choose({"sync", "arrive", "red"});
  const std::size_t first = kind == reduce ? 1 : 0;
  const bool counted = d.operand_count() == 2 + 2 * first;
  d.emit(arrive_at_block_barrier,
         {d.source(first, type::b32), counted ? d.source(first + 1, type::b32) : Value{},
          kind == reduce ? d.source(d.operand_count() - 1, type::pred) : Value{}})
      .flags = static_cast<u8>((kind == arrive ? 0 : barrier_waits) | (aligned ? barrier_aligned : 0));
  if (kind != reduce) return;
  const u32 reduction = d.choose({"popc", "and", "or"});
  const Value tally = d.produce(read_barrier_votes, type::b64, {});
  const Value votes{tally.low};
  d.assign(0,
           reduction == 0   ? votes
           : reduction == 1 ? d.compute([](u32 yes, u32 all) { return yes == all; }, votes, Value{tally.high})
                            : d.compute([](u32 yes) { return yes != 0; }, votes),
           d.take_type());
}

void arrive_at_warp_barrier(Warp& warp, const Operation& operation, Mask active) {
  const Lanes& masks = warp[operation.values[0].low];
  while (active != 0) {
    const Mask wanted = masks[first_lane(active)];
    if (!has_lane(wanted, first_lane(active)))
      throw Fault{first_lane(active), "it is not in its own member mask"};
    warp.synchronise(active & wanted, wanted);
    active &= ~wanted;
  }
}

void decode_cluster_barrier(Decoder& d) {
  d.take_any({"release", "acquire", "relaxed"});
  if (d.choose({"arrive", "wait"}) == 0) {
    d.emit([](Warp& warp, const Operation&, Mask active) {
      warp.cluster->arrive(warp, active, warp.cluster->barrier, 0);
    });
    return;
  }
  d.emit([](Warp& warp, const Operation&, Mask active) {
    Cluster& cluster = *warp.cluster;
    cluster.order.acquire(warp.index, cluster.last_barrier);
    const Mask early = cluster.barrier.arrived.empty() ? 0 : active & cluster.barrier.arrived[warp.index];
    if (early != 0) warp.suspend(early, warp.pc, Wait::cluster_barrier);
  });
}

void decode_barrier(Decoder& d) {
  const bool aligned = d.take("aligned") || d.opcode() == "bar";
  d.take("cta");
  if (d.take("cluster")) return decode_cluster_barrier(d);
  if (!d.take("warp")) return decode_block_barrier(d, aligned);
  d.choose({"sync"});
  d.emit(arrive_at_warp_barrier, {d.source(0, type::b32)});
}

}  // namespace

std::span<const Opcode> control_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({
      {"bra", decode_bra},
      {"brx", decode_brx},
      {"trap", decode_trap},
      {"brkpt", decode_trap},
      {"bar", decode_barrier},
      {"barrier", decode_barrier},
      {"nanosleep", decode_nanosleep},
      {"griddepcontrol", decode_no_effect},
      {"setmaxnreg", decode_no_effect},
      {"pmevent", decode_no_effect},
  });
  return opcodes;
}

}  // namespace barecuda::sim::ptx
