#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "core/order/resource.hpp"
#include "core/order/tally.hpp"
#include "core/order/timeline.hpp"
#include "core/order/turn.hpp"

namespace barecuda::detail {

[[noreturn]] BARECUDA_COLD void refuse_other_device(const Context& context, const Resource& resource,
                                                    const Work& work);

inline void require_same_device(const Context& context, const Resource& resource, const Work& work) {
  if (&resource.context != &context) refuse_other_device(context, resource, work);
}

/// Derives the waits between streams from reads and writes: for a device, or for the branches of a capture.
///
/// A submission first claims a tick, under one short lock. The claim fixes its place on its stream and in the
/// history of each resource that it uses. It then waits, with no lock held, for the earlier claims on its
/// stream and for those that it conflicts with. Since it only ever waits for earlier ticks, nothing
/// deadlocks.
class Ordering {
 public:
  explicit Ordering(const Context& context) : context_(context) {}

  Timeline& open(raw::Stream stream, bool borrowed);
  /// After this the stream may be destroyed.
  void close(Timeline& timeline) noexcept;

  /// Notes the uses, counts the work, waits for the timeline's turn and orders it after conflicting uses. The
  /// caller binds the context, and must take the turn.
  [[nodiscard]] Turn enter(Timeline& timeline, const Uses& uses, const Work& work);
  /// Enters, and takes the turn with `to_driver`. That may come back here only if the work is reentrant, for
  /// which the caller holds `enqueue_lock`.
  void submit(Timeline& timeline, const Uses& uses, const Work& work, Submit to_driver);
  /// Submits behind all the uses in `history`, if one of their streams is behind them already and is free.
  /// It returns whether it did, and never waits.
  bool submit_behind(const History& history, Submit to_driver);
  /// Makes the timeline wait for all the work on the others.
  void join(Timeline& timeline);

  /// The unfinished uses that the host must wait for to read the resource, or if `writing` to overwrite it.
  [[nodiscard]] std::vector<Point> hazards(const History& history, bool writing);
  /// The latest submission of each timeline.
  [[nodiscard]] std::vector<Point> ends();
  [[nodiscard]] Tick latest(const Timeline& timeline);

  /// Counts work that no stream orders.
  void count(const Work& work);
  [[nodiscard]] Tally tally();

  /// Lets one thread at a time submit reentrant work.
  Ranked<Rank::enqueue, TicketLock> enqueue_lock;

 private:
  using BooksLock = Ranked<Rank::books, SpinLock>;
  using Waits = InlineVector<Point, 64>;
  class Hold;
  friend Turn;

  void submit_held(Timeline& timeline, const Uses& uses, const Work& work, Submit to_driver);
  /// Enqueues the waits, or ends the turn and throws.
  static void prepare_turn(const Turn& turn, const Work& work, const Waits& waits,
                           const std::exception_ptr& failure);
  // The caller of these holds `books_`, which the first may let go of for a while.
  void wait_for_holds(const Timeline& timeline, const Uses& uses) noexcept;
  Turn claim(Timeline& timeline) noexcept;
  void note_write(History& history, Point use, Waits& waits) const;
  void clear_hazards(History& history, Point write, Waits& waits) const;
  void note_read(History& history, Point use, Waits& waits) const;
  Point* find_or_add_read(History& history, Point read, Waits& waits) const;
  void add_wait(Point hazard, Waits& waits) const;
  [[nodiscard]] bool is_held(const Timeline& timeline, const Uses& uses) const noexcept;

  const Context& context_;

  alignas(64) BooksLock books_;  ///< Guards what follows, and every `History`.
  Tick clock_ = 0;
  const Hold* hold_ = nullptr;  ///< The innermost.
  Tally tally_;
  std::vector<std::unique_ptr<Timeline>> timelines_;
  std::deque<Timeline*> closed_;  ///< Oldest first.
};

}  // namespace barecuda::detail
