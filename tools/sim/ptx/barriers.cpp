// The barriers of blocks and clusters, and the two ways in which threads can miss one.
#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"

namespace barecuda::sim::ptx {
namespace {

bool can_reach(const Program& program, u32 from, u32 to) {
  std::vector<bool> visited(program.code.size());
  for (std::vector<u32> pending{from}; !pending.empty();) {
    const u32 pc = pending.back();
    pending.pop_back();
    if (pc == to) return true;
    if (visited[pc]) continue;
    visited[pc] = true;
    const Origin& origin = program.origins[pc];
    pending.insert(pending.end(), origin.targets.begin(), origin.targets.end());
    if (origin.falls_through) pending.push_back(pc + 1);
  }
  return false;
}

/// The operation at which a path is held up.
u32 waiting_at(const Path& path) noexcept {
  return path.wait == Wait::convergence || path.wait == Wait::memory_barrier ? path.pc : path.pc - 1;
}

}  // namespace

void Cluster::arrive(Warp& warp, Mask lanes, Barrier& awaited, u32 expected) {
  const std::span<Warp> served = &awaited == &barrier ? std::span(warps) : warp.block->warps;
  awaited.arrived.resize(served.size());
  Mask& arrived = awaited.arrived[warp.index - served.front().index];
  arrived |= lanes;
  awaited.expected = expected;
  awaited.pc = warp.pc - 1;
  order.release(warp.index, awaited.clock);
  for_each_lane(lanes, [&](u32 lane) { warp.last_store[lane] = 0; });
  if ((warp.alive & ~arrived) == 0) release_barriers(*warp.block);
}

void Cluster::release_barriers(Block& block) {
  for (u32 number = 0; number < block.barriers.size(); ++number) {
    if (try_release(block.barriers[number], block.warps, Wait::block_barrier, number))
      block.barriers[number] = {};
  }
  if (try_release(barrier, warps, Wait::cluster_barrier, 0)) last_barrier = std::exchange(barrier, {}).clock;
}

bool Cluster::try_release(Barrier& awaited, std::span<Warp> served, Wait wait, u32 number) {
  if (awaited.arrived.empty()) return false;
  // Hardware counts whole warps, however many of their threads have exited.
  u32 present = 0;
  u32 absent = 0;
  for (std::size_t i = 0; i < served.size(); ++i) {
    const bool complete = (served[i].alive & ~awaited.arrived[i]) == 0;
    present += complete && awaited.arrived[i] != 0 ? warp_size : 0;
    absent += complete ? 0 : 1;
  }
  if (awaited.expected == 0 ? absent != 0 : present < awaited.expected) return false;

  if (awaited.expected == 0 && wait == Wait::block_barrier) check_exited_threads(awaited, served);
  for (const Warp& warp : served) {
    if (awaited.expected == 0 && warp.alive == 0) order.release(warp.index, awaited.clock);
  }
  for (Warp& warp : served) {
    if (warp.resume(wait, number) == 0) continue;
    order.acquire(warp.index, awaited.clock);
    warp.barrier_votes = awaited.votes;
    warp.barrier_voters = awaited.voters;
  }
  return true;
}

/// A thread may return before a barrier. One that went on to a store which lies after it has skipped it.
void Cluster::check_exited_threads(const Barrier& awaited, std::span<Warp> served) const {
  u32 cleared = 0;
  for (Warp& warp : served) {
    for_each_lane(~warp.alive, [&](u32 lane) {
      const u32 store = std::exchange(warp.last_store[lane], 0);
      if (store == 0 || store == cleared) return;
      if (can_reach(program, awaited.pc, store - 1)) {
        fail(warp, awaited.pc,
             {lane,
              detail::cat("it misses this barrier, at which other threads wait, and goes on to PTX line ",
                          program.origins[store - 1].line)});
      }
      cleared = store;
    });
  }
}

void Cluster::report_deadlock() const {
  const Warp& stuck = *std::ranges::find_if(warps, [](const Warp& warp) { return warp.alive != 0; });
  const Path& path = stuck.paths.front();
  const u32 lane = first_lane(path.lanes);
  for (const Warp& warp : warps) {
    for (const Path& other : warp.paths) {
      if (waiting_at(other) == waiting_at(path)) continue;
      const std::string culprit =
          thread_name(warp.index * warp_size + first_lane(other.lanes), stuck.index * warp_size);
      fail(stuck, waiting_at(path),
           {lane,
            detail::cat("it waits for ever, since ", culprit, " misses this barrier and waits at PTX line ",
                        program.origins[waiting_at(other)].line)});
    }
  }
  fail(stuck, waiting_at(path), {lane, "it waits for ever, since other threads miss this barrier and exit"});
}

}  // namespace barecuda::sim::ptx
