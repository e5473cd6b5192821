#include "sim/ptx/warp.hpp"

#include <algorithm>
#include <cstring>

#include "sim/ptx/cluster.hpp"

namespace barecuda::sim::ptx {
namespace {

/// A loop gives way once it has polled this often. A loop of atomics that waits for nothing loses little.
constexpr u32 polls_per_turn = 16;

}  // namespace

void Warp::reset(const Program& program, u32 threads) {
  registers.resize(program.rows);
  std::memset(registers.data(), garbage_byte, registers.size() * sizeof(Lanes));
  registers[0] = registers[frame_row] = {};
  predicates.assign(program.predicates, 0);
  predicates[0] = all_lanes;
  local.assign(std::size_t{program.stack_bytes} * warp_size, std::byte{garbage_byte});
  for (auto& stack : frames) stack.clear();
  alive = threads >= warp_size ? all_lanes : (1U << threads) - 1;
  paths.assign(1, {program.routines[program.entry].start, alive});
  instructions = 0;
  copies.clear();
  committed_groups = last_store = {};
  for (const Preset& preset : program.presets) {
    Lanes& row = registers[preset.row];
    row.fill(preset.argument);
    if (preset.source == nullptr) continue;
    for (u32 lane = 0; lane < warp_size; ++lane) row[lane] = preset.source(*this, lane, preset.argument);
  }
}

void Warp::blend(Row row, const Lanes& values, Mask active) noexcept {
  Lanes mixed;
  const Lanes& old = registers[row];
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const u32 keep = (active & lane_bits[lane]) == 0 ? ~0U : 0U;
    mixed[lane] = (old[lane] & keep) | (values[lane] & ~keep);
  }
  registers[row] = mixed;
}

bool Warp::select_path() {
  lanes = 0;
  pc = rejoin_ = ~0U;
  for (const Path& path : paths) {
    if (path.wait == Wait::nothing) pc = std::min(pc, path.pc);
  }
  std::erase_if(paths, [&](const Path& path) {
    if (path.wait != Wait::nothing) return false;
    if (path.pc == pc) lanes |= path.lanes;
    if (path.pc != pc) rejoin_ = std::min(rejoin_, path.pc);
    return path.pc == pc;
  });
  return lanes != 0;
}

bool Warp::run() {
  const Operation* code = cluster->program.code.data();
  polls = 0;
  resume(Wait::turn);
  bool ran = false;
  for (; select_path(); ran = true) {
    do {
      const Operation& operation = code[pc++];
      instructions += operation.completes ? 1 : 0;
      const Mask active = lanes & (predicates[operation.guard] ^ operation.guard_flip);
      if (active != 0) operation.run(*this, operation, active);
    } while (lanes != 0 && pc < rejoin_);
    if (lanes != 0) suspend(lanes, pc, Wait::nothing);
  }
  return ran;
}

void Warp::jump(Mask moving, u32 target) {
  if (target < pc && polls >= polls_per_turn) {
    polls = 0;
    suspend(moving, target, Wait::turn);
  } else if (moving == lanes) {
    pc = target;
  } else {
    suspend(moving, target, Wait::nothing);
  }
}

void Warp::suspend(Mask stopping, u32 from, Wait wait, u32 detail) {
  lanes &= ~stopping;
  if (wait == Wait::nothing) rejoin_ = std::min(rejoin_, from);
  for (Path& path : paths) {
    if (path.pc != from || path.wait != wait || path.detail != detail) continue;
    path.lanes |= stopping;
    return;
  }
  paths.push_back({from, stopping, wait, detail});
}

Mask Warp::resume(Wait wait, std::optional<u32> detail) noexcept {
  Mask freed = 0;
  for (Path& path : paths) {
    if (path.wait != wait || path.detail != detail.value_or(path.detail)) continue;
    path.wait = Wait::nothing;
    freed |= path.lanes;
    rejoin_ = std::min(rejoin_, path.pc);
  }
  return freed;
}

bool Warp::converge(Mask wanted) {
  if ((wanted & alive & ~lanes) == 0) return true;
  const u32 here = pc - 1;
  suspend(lanes, here, Wait::convergence, here);
  const auto gathered = std::ranges::find_if(
      paths, [&](const Path& path) { return path.wait == Wait::convergence && path.pc == here; });
  if ((wanted & alive & ~gathered->lanes) == 0) gathered->wait = Wait::nothing;
  return false;
}

void Warp::synchronise(Mask arriving, Mask wanted) {
  if ((wanted & alive & ~arriving) == 0) return cluster->order.synchronise_lanes(index, wanted | ~alive);
  suspend(arriving, pc, Wait::warp_barrier, wanted);
  release_warp_barriers();
}

void Warp::release_warp_barriers() {
  for (const Path& path : paths) {
    if (path.wait != Wait::warp_barrier) continue;
    Mask missing = path.detail & alive;
    for (const Path& other : paths) {
      if (other.wait == Wait::warp_barrier && other.detail == path.detail) missing &= ~other.lanes;
    }
    if (missing != 0) continue;
    cluster->order.synchronise_lanes(index, path.detail | ~alive);
    resume(Wait::warp_barrier, path.detail);
  }
}

void Warp::exit(Mask leaving) {
  alive &= ~leaving;
  lanes &= ~leaving;
  // No instruction waits for a thread that has exited.
  resume(Wait::convergence);
  release_warp_barriers();
  cluster->release_barriers(*block);
}

}  // namespace barecuda::sim::ptx
