#pragma once

#include "sim/ptx/order.hpp"
#include "sim/ptx/warp.hpp"

namespace barecuda::sim::ptx {

/// Remembers who last wrote and read each part of shared memory, to find races and reads of what nothing
/// wrote. Offsets are into the shared memory of the whole cluster. The checks throw `Fault`.
class Shadow {
 public:
  /// A bulk copy may carry padding that nothing wrote.
  enum class Unwritten { fault, allowed };

  explicit Shadow(const Cluster& cluster) noexcept : cluster_(cluster) {}
  void reset(std::size_t bytes);

  /// Each of the lanes reads `bytes` at its offset, in the operation that the warp is running.
  void read(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes,
            Unwritten unwritten = Unwritten::fault);
  /// Storing what is already there races with nothing, so `changing` names the lanes that store anything
  /// else.
  void write(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing);
  /// A write that stays in flight, and races with every access, until `finish_copy`.
  void start_copy(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing);
  void finish_copy(Mask lanes, const Lanes& offsets, u32 bytes, u32 time);

 private:
  struct Access {
    u32 time = 0;  ///< 0 if there was none.
    u32 who = 0;   ///< From the lowest bit: the thread, whether the access was strong, and its operation.

    static constexpr u32 thread_bits = 14;
    [[nodiscard]] u32 thread() const noexcept { return who % (1U << thread_bits); }
    [[nodiscard]] bool strong() const noexcept { return has_lane(who, thread_bits); }
    [[nodiscard]] u32 pc() const noexcept { return who >> (thread_bits + 1); }
  };
  class Accessor;
  struct Cell {
    Access write{};
    /// The oldest read that may still race, and the latest. Keeping all would find little more.
    std::array<Access, 2> reads{};
    u32 quarters = 0;  ///< The first of four cells that take its place, once part of it has been accessed.
  };
  static constexpr u32 in_flight = ~0U;

  template <class Visit>
  void visit(u32 offset, u32 bytes, const Visit& visit_cell);
  void split(u32 cell);
  void store(const Warp& warp, u32 time, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing);
  [[noreturn]] void report(Access access, std::string_view verb, u32 offset, Access earlier,
                           std::string_view earlier_kind) const;

  const Cluster& cluster_;
  /// One for every 16 bytes, followed by those of the words and bytes that they have been split into.
  std::vector<Cell> cells_;
};

}  // namespace barecuda::sim::ptx
