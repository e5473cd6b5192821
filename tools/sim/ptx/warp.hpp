#pragma once

#include <cstddef>
#include <optional>

#include "sim/ptx/program.hpp"

namespace barecuda::sim::ptx {

class Cluster;
struct Block;

/// What one thread did wrong. The cluster adds which thread that is, and at which PTX line.
struct Fault {
  u32 lane = 0;
  std::string what{};
};

/// What keeps some lanes from running.
enum class Wait : u8 {
  nothing,
  turn,         ///< They are polling, and let others run.
  convergence,  ///< They are at an instruction that needs other lanes of the warp.
  warp_barrier,
  block_barrier,
  cluster_barrier,
  memory_barrier,
};

/// Lanes that will go on together from the same operation.
struct Path {
  u32 pc = 0;
  Mask lanes = 0;
  Wait wait = Wait::nothing;
  u32 detail = 0;  ///< A block barrier's number, or the lanes that a warp barrier needs.
};

/// A call in progress, in one lane.
struct Frame {
  u32 routine = 0;
  u32 call = 0;  ///< The operation that made it.
  u32 caller_frame = 0;
  std::vector<u32> saved{};  ///< The registers of an outer call of the same routine.
};

/// One `cp.async` that has not been waited for.
struct AsyncCopy {
  Mask lanes = 0;
  u32 bytes = 0;
  Lanes offset{};  ///< In the cluster's shared memory.
  Lanes group{};
};

/// Thirty-two threads that run in step. Where they diverge, the lanes at the lowest address run first, so
/// that they catch up with the others at the join; lanes that poll give way, as they do since Volta.
struct Warp {
  void reset(const Program& program, u32 threads);
  /// Runs until every lane has exited, waits or polls. False if none could run.
  bool run();

  [[nodiscard]] Lanes& operator[](Row row) noexcept { return registers[row]; }
  [[nodiscard]] u64 wide(Value value, u32 lane) const noexcept {
    return registers[value.low][lane] | u64{registers[value.high][lane]} << 32U;
  }
  void write(Row row, const Lanes& values, Mask active) noexcept {
    if (active == all_lanes) {
      registers[row] = values;
    } else {
      blend(row, values, active);
    }
  }
  void write_predicate(Row row, Mask values, Mask active) noexcept {
    predicates[row] = (predicates[row] & ~active) | (values & active);
  }

  /// Sends some of the running lanes to another operation.
  void jump(Mask moving, u32 target);
  /// Stops some of the running lanes. They go on from `from` once `resume` frees them.
  void suspend(Mask stopping, u32 from, Wait wait, u32 detail = 0);
  /// Frees the lanes that wait for this, and returns them.
  Mask resume(Wait wait, std::optional<u32> detail = {}) noexcept;
  /// True if all live lanes among `wanted` are here. If not, the operation is repeated when more arrive.
  bool converge(Mask wanted);
  /// `__syncwarp`, which lanes may reach at different places.
  void synchronise(Mask arriving, Mask wanted);
  void exit(Mask leaving);

  Cluster* cluster = nullptr;
  Block* block = nullptr;
  u32 index = 0;  ///< In its cluster.
  u32 first_thread = 0;

  std::vector<Lanes> registers;
  std::vector<Mask> predicates;
  std::vector<std::byte> local;  ///< Each lane's stack, one after another.
  std::array<std::vector<Frame>, warp_size> frames;

  u32 pc = 0;      ///< The operation after the one that is running.
  Mask lanes = 0;  ///< Those that are running.
  Mask alive = 0;
  std::vector<Path> paths;  ///< All other live lanes.
  u64 instructions = 0;     ///< Executed so far. The warp's clock follows it.
  u32 polls = 0;            ///< Atomic and volatile reads since the warp's turn began.

  std::vector<AsyncCopy> copies;
  Lanes committed_groups{};
  Lanes last_store{};  ///< One more than its operation, since the thread's last barrier.
  u32 barrier_votes = 0, barrier_voters = 0;  ///< Of the last `bar.red`.

 private:
  void blend(Row row, const Lanes& values, Mask active) noexcept;
  bool select_path();
  void release_warp_barriers();

  u32 rejoin_ = 0;  ///< The lowest operation at which other lanes are ready.
};

/// A table, so that turning masks into lanes and back needs no vector shift.
inline constexpr Lanes lane_bits = [] {
  Lanes bits{};
  for (u32 lane = 0; lane < warp_size; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

}  // namespace barecuda::sim::ptx
