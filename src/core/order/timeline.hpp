#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>

#include "base/lock_order.hpp"
#include "core/device/context.hpp"
#include "core/order/history.hpp"
#include "core/order/locks.hpp"

namespace barecuda::detail {

/// How far one stream's work has got: through the gate, into the driver, and through the GPU. It outlives its
/// stream, so that work left there can be waited for, and serves another once that work has finished.
class alignas(64) Timeline {
 public:
  Timeline(const Context& context, std::uint32_t number) noexcept : index(number), context_(context) {}
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  const std::uint32_t index;

  [[nodiscard]] raw::Stream stream() const noexcept { return stream_; }
  /// Whether the stream is another framework's. Its owner may capture or destroy it between our calls, so
  /// each submission on it is fenced at once.
  [[nodiscard]] bool borrowed() const noexcept { return borrowed_; }

  /// Whether the work up to `tick` is already known to have finished.
  [[nodiscard]] bool finished(Tick tick) const noexcept {
    return finished_.load(std::memory_order_acquire) >= tick;
  }
  /// Asks the driver whether it has. This waits neither for the GPU nor for another thread.
  bool poll(Tick tick);
  void wait(Tick tick, Waiting waiting);
  /// Waits for the stream itself, which may also hold work that went around the gate.
  void synchronize(Waiting waiting);
  /// Sees to it that an event follows the work up to `tick`, so that no later work gets in front of one.
  void place_fence(Tick tick);
  /// For work that has been waited for in some other way.
  void mark_finished(Tick tick) noexcept;

 private:
  friend class Ordering;
  friend struct Turn;

  /// An event that follows all the work up to `tick`. It is null if that work has finished.
  struct Fence {
    Tick tick = 0;
    raw::Event event = nullptr;
  };
  struct Followed {
    const Timeline* timeline = nullptr;
    Tick tick = 0;
  };

  void attach(raw::Stream stream, bool borrowed) noexcept;
  /// Waits on the host for the work up to `tick`, for when events have failed.
  void drain(Tick tick) noexcept;
  /// Whether the stream is known to wait for `point` already. The caller has the stream's turn.
  [[nodiscard]] bool follows(Point point) const noexcept;
  /// Makes the stream wait for `point`. The caller has the stream's turn.
  void follow(Point point);

  /// The earliest fence that follows `tick`, if there is one.
  std::optional<Fence> find_fence(Tick tick);
  /// The same, recorded now if need be. It waits for the submission `tick` if that is still in progress.
  Fence fence_after(Tick tick);
  // For these two the caller holds `record_lock_`.
  Fence find_or_record_fence(Tick tick);
  Fence& spare_fence();
  bool reached(const Fence& fence);

  const Context& context_;
  raw::Stream stream_ = nullptr;
  bool borrowed_ = false;

  // The `Ordering`'s lock guards these four.
  bool open_ = false;
  Tick claimed_ = 0;         ///< The latest submission to have passed the gate.
  Tick wanted_by_ = 0;       ///< The submission whose waits are being gathered, if it waits for this stream,
  std::size_t wait_at_ = 0;  ///< and the place of that wait in its list.

  /// The latest submission that the driver has. This is the stream's lock, a ticket lock: a submission has
  /// its turn from when this reaches the tick claimed before its own, until it sets this to its own.
  Progress submitted_;
  std::atomic<Tick> finished_ = 0;
  /// A cache, by the other timeline's index. A miss costs one redundant wait.
  std::array<Followed, 64> followed_{};

  Ranked<Rank::fences, TicketLock> record_lock_;
  Ranked<Rank::books, SpinLock> fences_lock_;
  /// The first `fence_count_` are in use, oldest first. The rest keep their events for reuse.
  std::array<Fence, 32> fences_{};
  std::size_t fence_count_ = 0;
};

/// Blocks until the event has been reached.
void wait_for_event(const Context& context, raw::Event event, Waiting waiting);
/// Whether it has been.
bool event_reached(const Context& context, raw::Event event);

}  // namespace barecuda::detail
