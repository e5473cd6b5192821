#pragma once

#include "sim/ptx/interpreter.hpp"
#include "sim/ptx/shadow.hpp"

namespace barecuda::sim::ptx {

/// What registers, stacks and shared memory hold before they are written.
inline constexpr unsigned char garbage_byte = 0xcd;

using Index3 = std::array<u32, 3>;

/// The coordinates of the `linear`th element, with x running fastest.
constexpr Index3 coordinates(u64 linear, const Index3& extents) noexcept {
  return {static_cast<u32>(linear % extents[0]), static_cast<u32>(linear / extents[0] % extents[1]),
          static_cast<u32>(linear / extents[0] / extents[1])};
}
constexpr u64 volume(const Index3& extents) noexcept { return u64{extents[0]} * extents[1] * extents[2]; }

struct Barrier {
  std::vector<Mask> arrived{};  ///< For each warp that it serves. Empty until a thread arrives.
  u32 expected = 0;             ///< Threads; 0 for all that have not exited.
  u32 pc = 0;                   ///< Of the last arrival.
  u32 votes = 0, voters = 0;
  Clock clock{};
};

/// An `mbarrier` object. Its state is kept here, and its eight bytes of shared memory are only its name.
struct MemoryBarrier {
  u32 expected = 0;
  u32 pending = 0;
  s64 transactions = 0;
  u32 phase = 0;
  Clock arriving{};
  Clock completed{};
};

struct Block {
  Index3 index{};
  u32 rank = 0;  ///< In its cluster.
  std::span<Warp> warps{};
  std::array<Barrier, 16> barriers{};
};

/// What the clusters of one launch share.
struct GridState {
  const Program& program;
  const Launch& launch;
  std::vector<std::byte> parameters{};
  /// What a cooperative launch gets from the driver: a size, and the counter of the grid's barrier.
  alignas(8) mutable std::array<u32, 2> workspace{};
};

/// The blocks that must run together, with their shared memory. Without clusters, that is one block.
class Cluster {
 public:
  explicit Cluster(const GridState& state);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// Becomes the grid's `linear`th cluster.
  void start(u64 linear);
  /// Runs until all threads have exited, and then returns true, or until all that can run are polling.
  /// Throws `std::runtime_error` for a fault.
  bool run();
  [[nodiscard]] u64 instructions() const noexcept;

  /// Counts the lanes in at a barrier of their block, or of the cluster. Those that wait must be suspended
  /// first.
  void arrive(Warp& warp, Mask lanes, Barrier& awaited, u32 expected);
  /// Opens every barrier that the block's threads, by arriving or by exiting, have completed.
  void release_barriers(Block& block);

  /// "thread (1, 0, 0)", with its block unless that is the block of the thread `seen_from`.
  [[nodiscard]] std::string thread_name(u32 thread, std::optional<u32> seen_from = {}) const;

  const GridState& grid;
  const Program& program;
  Index3 index{};
  std::vector<Block> blocks;
  std::vector<Warp> warps;

  const u32 shared_bytes;   ///< Of each block.
  const u32 shared_stride;  ///< From one block's to the next.
  std::vector<std::byte> shared;
  Order order;
  Shadow shadow{*this};
  Clock fenced;  ///< All that was done before any fence.
  Barrier barrier;
  Clock last_barrier;  ///< What the cluster's barrier carried when it last opened.
  std::map<u32, MemoryBarrier> memory_barriers;

  std::array<Region, 8> recent_regions{};
  u32 oldest_region = 0;
  std::string output;  ///< Of `printf`.

 private:
  [[noreturn]] void fail(const Warp& warp, u32 pc, const Fault& fault) const;
  [[noreturn]] void report_deadlock() const;
  bool try_release(Barrier& awaited, std::span<Warp> served, Wait wait, u32 number);
  void check_exited_threads(const Barrier& awaited, std::span<Warp> served) const;
};

}  // namespace barecuda::sim::ptx
