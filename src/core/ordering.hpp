#pragma once

#include <barecuda/detail/function_ref.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/context.hpp"

namespace barecuda::detail {

/// Numbers the pieces of work on one device in the order in which they were enqueued.
using Tick = std::uint64_t;

/// A stream, as the ordering sees it. A lane outlives its stream, so that work left on it can be waited for.
struct Lane {
  /// An event that follows all of the lane's work up to `tick`.
  struct Fence {
    Tick tick = 0;
    raw::Event event = nullptr;
  };

  raw::Stream stream = nullptr;
  std::uint32_t index = 0;
  std::uint64_t bit = 0;      ///< Its mark in `History::readers`. Lanes from the 64th on share the top bit,
  std::uint64_t own_bit = 0;  ///< so for them this is 0.
  bool open = false;
  bool foreign = false;    ///< Nothing may be recorded on it later, so each piece of work is fenced at once.
  Tick last = 0;           ///< Its latest work.
  Tick done = 0;           ///< Work up to here is known to have finished.
  std::vector<Tick> seen;  ///< For each lane, the work that this one is already ordered after.
  std::array<Fence, 32> fences{};
  std::size_t fence_count = 0;  ///< Ever recorded; `fences` keeps the latest.
};

/// The uses of one resource that later work may have to wait for.
struct History {
  Lane* writer = nullptr;
  Tick write_tick = 0;
  Tick read_tick = 0;
  std::uint64_t readers = 0;  ///< Lanes that read it since the write.
  bool fresh = false;         ///< Allocated and not yet used.
  bool contended = false;     ///< Written after another lane used it, so each use is now fenced.
};

/// Derives the waits between streams from reads and writes. Nothing on the path of a use allocates.
/// The caller holds the device's lock and has bound the context.
class Ordering {
 public:
  explicit Ordering(const Context& context) : context_(context) {}
  Ordering(const Ordering&) = delete;
  Ordering& operator=(const Ordering&) = delete;
  ~Ordering();

  Lane& open(raw::Stream stream, bool foreign);
  /// After this the lane may be marked closed and its stream destroyed.
  void fence_last(Lane& lane);

  /// Whether a use on `lane` has anything to wait for.
  [[nodiscard]] static bool conflicts(const Lane& lane, const History& history, bool write) noexcept {
    const Lane* writer = history.writer;
    if (write) return (writer != nullptr && writer != &lane) || (history.readers & ~lane.own_bit) != 0;
    return writer != nullptr && writer != &lane && lane.seen[writer->index] < history.write_tick;
  }
  /// Makes `lane` wait for the uses that conflict with this one.
  void resolve(Lane& lane, History& history, bool write);
  /// Makes `lane` wait for the work of `other` up to `tick`.
  void follow(Lane& lane, Lane& other, Tick tick);

  /// Numbers the work just enqueued on `lane`; `note` then enters it in each history.
  void advance(Lane& lane) noexcept { lane.last = ++clock_; }
  static void note(Lane& lane, History& history, bool write) noexcept {
    history.fresh = false;
    if (write) {
      history.writer = &lane;
      history.write_tick = lane.last;
      history.readers = 0;
    } else {
      history.readers |= lane.bit;
      history.read_tick = lane.last;
    }
  }

  /// The earliest fence after `tick`; one is recorded now if there is none.
  const Lane::Fence& fence_after(Lane& lane, Tick tick);
  /// Whether the lane's work up to `tick` has finished. It never blocks.
  bool finished(Lane& lane, Tick tick);
  /// Calls `visit(lane, tick)` for the write and, if `reads_too`, each lane that has read since.
  void for_each_use(const History& history, bool reads_too, FunctionRef<void(Lane&, Tick)> visit) const;
  [[nodiscard]] const std::vector<std::unique_ptr<Lane>>& lanes() const noexcept { return lanes_; }

 private:
  const Context& context_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  Tick clock_ = 0;
};

}  // namespace barecuda::detail
