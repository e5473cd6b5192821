#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "core/order/resource.hpp"
#include "core/order/timeline.hpp"
#include "core/order/work.hpp"

namespace barecuda::detail {

[[noreturn, gnu::cold]] void refuse_other_device(const Context& context, const Resource& resource,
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

  /// Orders the timeline after conflicting uses, notes these uses, counts the work and calls `to_driver`.
  /// That may come back here only if the work is reentrant. The caller binds the context, and for reentrant
  /// work holds `enqueue_lock`.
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
  [[nodiscard]] Counters counters();

  /// Lets one thread at a time submit reentrant work.
  Ranked<Rank::enqueue, TicketLock> enqueue_lock;

 private:
  using BooksLock = Ranked<Rank::books, SpinLock>;
  using Waits = InlineVector<Point, 64>;
  struct Claim {
    Tick previous;  ///< On the same stream.
    Tick tick;
    bool fenced;
  };
  class Turn;
  class Hold;

  void submit_held(Timeline& timeline, const Uses& uses, const Work& work, Submit to_driver);
  void lock_after_holds(std::unique_lock<BooksLock>& guard);
  void abandon(Timeline& timeline, const Claim& claimed, const Work& work) noexcept;
  static void follow_all(Timeline& timeline, const Waits& waits);
  // The caller of these holds `books_`.
  Claim claim(Timeline& timeline) noexcept;
  void note_write(History& history, Timeline& timeline, Waits& waits) const;
  void note_read(History& history, Timeline& timeline, Waits& waits) const;
  void add_wait(const Timeline& timeline, Point hazard, Waits& waits) const;
  [[nodiscard]] bool is_held(const Timeline& timeline, const Uses& uses) const noexcept;

  const Context& context_;

  alignas(64) BooksLock books_;  ///< Guards what follows, and every `History`.
  Tick clock_ = 0;
  const Hold* hold_ = nullptr;  ///< The innermost.
  Counters counters_;
  std::vector<std::unique_ptr<Timeline>> timelines_;
  std::deque<Timeline*> closed_;  ///< Oldest first.
};

}  // namespace barecuda::detail
