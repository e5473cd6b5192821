#pragma once

#include "sim/ptx/order.hpp"
#include "sim/ptx/warp.hpp"

namespace barecuda::sim::ptx {

/// Remembers who last wrote and read each part of shared memory, to find races and reads of what nothing
/// wrote. Offsets are into the shared memory of the whole cluster. The checks throw `Fault`.
class Shadow {
 public:
  explicit Shadow(const Cluster& cluster) noexcept : cluster_(cluster) {}
  void reset(std::size_t bytes);

  /// Each of the lanes reads `bytes` at its offset, in the operation that the warp is running.
  void read(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes);
  /// Storing what is already there races with nothing, so `changing` names the lanes that store anything
  /// else.
  void write(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing);
  /// A write that stays in flight, and races with every access, until `finish_copy`.
  void start_copy(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing);
  void finish_copy(Mask lanes, const Lanes& offsets, u32 bytes, u32 time);

 private:
  struct Access {
    u32 time = 0;  ///< 0 if there was none.
    u32 thread : 14 = 0;
    u32 strong : 1 = 0;
    u32 pc : 17 = 0;
  };
  struct Cell {
    Access write{};
    /// The oldest read that may still race, and the latest. Keeping all would find little more.
    std::array<Access, 2> reads{};
  };
  static constexpr u32 in_flight = ~0U;

  [[nodiscard]] Access current(const Warp& warp) const noexcept;
  template <class Visit>
  void visit(u32 offset, u32 bytes, const Visit& visit_cell);
  void split(u32 word);
  void store(Access access, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing);
  [[noreturn]] void report(Access access, std::string_view verb, u32 offset, Access earlier,
                           std::string_view earlier_kind) const;

  const Cluster& cluster_;
  std::vector<Cell> words_;
  /// A word gets four cells here, one for each byte, when part of it is first accessed.
  std::vector<Cell> bytes_;
  std::vector<u32> first_byte_cell_;  ///< For each word; 0 while it is whole.
};

}  // namespace barecuda::sim::ptx
