#include "core/order/ordering.hpp"

#include <algorithm>
#include <functional>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {

/// Where the timeline's read stands in the history, or would.
Point* place_of_read(History& history, const Timeline& timeline) noexcept {
  return std::ranges::lower_bound(history.reads, &timeline, std::less<>(), &Point::timeline);
}

BARECUDA_COLD void make_room_for_read(History& history) {
  const auto finished = [](const Point& read) { return read.timeline->finished(read.tick); };
  const Point* kept = std::ranges::remove_if(history.reads, finished).begin();
  // A finished read shows that the write has finished, so its stream need not wait for that a second time.
  if (kept != history.reads.end() && history.write.timeline != nullptr)
    history.write.timeline->mark_finished(history.write.tick);
  history.reads.truncate(kept);
  // Growing early keeps a list that is nearly all unfinished from being searched at every read.
  history.reads.reserve(history.reads.size() + std::max<std::size_t>(history.reads.size() / 8, 1));
}

}  // namespace

void refuse_other_device(const Context& context, const Resource& resource, const Work& work) {
  fail(ErrorKind::invalid_argument, work.label, " is enqueued on GPU ", context.info.ordinal,
       " but uses memory, a module or a plan of GPU ", resource.context.info.ordinal,
       "; use a stream of that GPU, or copy the data over");
}

/// Keeps other threads off the stream and the resources of reentrant work. They wait before they claim a
/// tick, not after, since what the holder submits meanwhile might then have to wait for them.
class Ordering::Hold {
 public:
  Hold(Ordering& ordering, const Timeline& held, const Uses& its_uses)
      : timeline(held), uses(its_uses), ordering_(ordering) {
    const std::scoped_lock guard(ordering_.books_);
    outer = std::exchange(ordering_.hold_, this);
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    const std::scoped_lock guard(ordering_.books_);
    ordering_.hold_ = outer;
  }

  const Timeline& timeline;
  const Uses& uses;
  const std::thread::id thread = std::this_thread::get_id();
  const Hold* outer;

 private:
  Ordering& ordering_;
};

Timeline& Ordering::open(raw::Stream stream, bool borrowed) {
  std::unique_lock guard(books_);
  // Histories may still point to a closed timeline, which is harmless once its work has finished. Only a few
  // are asked, so that the cost does not grow with the work that is still queued.
  Timeline* timeline = nullptr;
  for (std::size_t tries = std::min<std::size_t>(closed_.size(), 4); tries-- > 0 && !closed_.empty();) {
    Timeline* oldest = closed_.front();
    closed_.pop_front();
    guard.unlock();
    const bool finished = oldest->poll(oldest->submitted_.value());
    guard.lock();
    if (finished) {
      timeline = oldest;
      break;
    }
    closed_.push_back(oldest);
  }
  if (timeline == nullptr) {
    const auto index = static_cast<std::uint32_t>(timelines_.size());
    timeline = timelines_.emplace_back(std::make_unique<Timeline>(context_, index)).get();
  }
  guard.unlock();
  timeline->attach(stream, borrowed);
  guard.lock();
  timeline->open_ = true;
  return *timeline;
}

void Ordering::close(Timeline& timeline) noexcept {
  std::unique_lock guard(books_);
  timeline.open_ = false;
  const Tick last = timeline.claimed_;
  guard.unlock();
  try {
    if (!context_.faulted()) timeline.place_fence(last);
  } catch (const std::exception& error) {
    log(error.what());
    timeline.drain(last);
  }
  if (context_.faulted()) {
    timeline.submitted_.wait_for(last);
    timeline.mark_finished(last);
  }
  or_log([&] {
    const std::scoped_lock again(books_);
    closed_.push_back(&timeline);
  });
}

void Ordering::submit(Timeline& timeline, const Uses& uses, const Work& work, Submit to_driver) {
  if (work.reentrant) return submit_held(timeline, uses, work, to_driver);
  enter(timeline, uses, work).take(work, to_driver);
}

Turn Ordering::enter(Timeline& timeline, const Uses& uses, const Work& work) {
  check_rank(Rank::stream);
  Waits waits;
  std::exception_ptr failure;
  books_.lock();
  if (hold_ != nullptr) [[unlikely]]
    wait_for_holds(timeline, uses);
  const Tick previous = timeline.claimed_;
  Turn turn = claim(timeline);
  tally_.add(work);
  try {
    const bool allocating = work.kind == Work::Kind::allocation;
    uses.for_each([&](Resource& resource, bool writing) {
      require_same_device(context_, resource, work);
      History& history = resource.history;
      const Point use{&timeline, turn.tick};
      writing ? note_write(history, use, waits) : note_read(history, use, waits);
      history.fresh = allocating;
      turn.fenced |= history.contended;
    });
  } catch (...) {
    failure = std::current_exception();  // A claim must have its turn first.
  }
  books_.unlock();

  timeline.submitted_.wait_for(previous);
  note_held(Rank::stream);
  if (!waits.empty() || failure) [[unlikely]]
    prepare_turn(turn, work, waits, failure);
  return turn;
}

inline Turn Ordering::claim(Timeline& timeline) noexcept {
  timeline.claimed_ = ++clock_;
  return {this, &timeline, timeline.stream(), clock_, timeline.borrowed()};
}

// These list a use's waits before they enter it, so a history stays true if they run out of memory.

inline void Ordering::note_write(History& history, Point use, Waits& waits) const {
  if (history.write.timeline != use.timeline || !history.reads.empty()) clear_hazards(history, use, waits);
  history.write = use;
}

BARECUDA_NOINLINE void Ordering::clear_hazards(History& history, Point write, Waits& waits) const {
  bool shared = history.write.timeline != nullptr && history.write.timeline != write.timeline;
  history.for_each_hazard(true, [&](const Point& hazard) {
    if (hazard.timeline == write.timeline) return;
    shared = true;
    add_wait(hazard, waits);
  });
  history.contended |= shared && !history.fresh;
  history.reads.truncate(history.reads.begin());
  history.latest_read = nullptr;
}

inline void Ordering::note_read(History& history, Point use, Waits& waits) const {
  if (history.latest_read == nullptr || history.latest_read->timeline != use.timeline)
    history.latest_read = find_or_add_read(history, use, waits);
  history.latest_read->tick = use.tick;
}

BARECUDA_NOINLINE Point* Ordering::find_or_add_read(History& history, Point read, Waits& waits) const {
  Point* place = place_of_read(history, *read.timeline);
  // A stream that has read it before already follows the write.
  if (place != history.reads.end() && place->timeline == read.timeline) return place;
  history.latest_read = nullptr;
  if (history.reads.size() == history.reads.capacity()) [[unlikely]] {
    make_room_for_read(history);
    place = place_of_read(history, *read.timeline);
  }
  if (history.write.timeline != nullptr && history.write.timeline != read.timeline)
    add_wait(history.write, waits);
  history.reads.insert(place, read);
  return place;
}

BARECUDA_NOINLINE void Ordering::add_wait(Point hazard, Waits& waits) const {
  Timeline& other = *hazard.timeline;
  if (other.finished(hazard.tick)) return;
  if (other.wanted_by_ == clock_) {
    waits[other.wait_at_].tick = std::max(waits[other.wait_at_].tick, hazard.tick);
    return;
  }
  waits.reserve(waits.size() + 1);
  other.wanted_by_ = clock_;
  other.wait_at_ = waits.size();
  waits.insert(waits.end(), hazard);
}

BARECUDA_NOINLINE void Ordering::prepare_turn(const Turn& turn, const Work& work, const Waits& waits,
                                              const std::exception_ptr& failure) {
  try {
    for (const Point& wait : waits) turn.timeline->follow(wait);
  } catch (...) {
    // The histories already say that the stream follows these, so that has to become true in another way.
    for (const Point& wait : waits) wait.timeline->drain(wait.tick);
    turn.abandon(work);
    throw;
  }
  if (!failure) return;
  turn.abandon(work);
  std::rethrow_exception(failure);
}

void Turn::end() const {
  note_released(Rank::stream);
  timeline->submitted_.advance_to(tick);
  if (fenced) [[unlikely]]
    timeline->place_fence(tick);
}

BARECUDA_COLD void Turn::abandon(const Work& work) const noexcept {
  {
    const std::scoped_lock guard(ordering->books_);
    ordering->tally_.remove(work);
  }
  Turn rest = *this;
  rest.fenced = fenced && !ordering->context_.faulted();
  or_log([&] { rest.end(); });
}

BARECUDA_COLD bool Ordering::is_held(const Timeline& timeline, const Uses& uses) const noexcept {
  if (hold_->thread == std::this_thread::get_id()) return false;
  bool held = false;
  for (const Hold* hold = hold_; hold != nullptr; hold = hold->outer) {
    held |= &hold->timeline == &timeline;
    hold->uses.for_each([&](const Resource& theirs, bool they_write) {
      uses.for_each(
          [&](const Resource& ours, bool writing) { held |= &ours == &theirs && (writing || they_write); });
    });
  }
  return held;
}

BARECUDA_COLD void Ordering::wait_for_holds(const Timeline& timeline, const Uses& uses) noexcept {
  if (!is_held(timeline, uses)) return;
  books_.unlock();
  // The lock is fair, so this thread is let in before the holder's next body.
  const std::scoped_lock no_holds(enqueue_lock);
  books_.lock();
}

BARECUDA_COLD void Ordering::submit_held(Timeline& timeline, const Uses& uses, const Work& work,
                                         Submit to_driver) {
  const Hold hold(*this, timeline, uses);
  const auto nothing = [](NativeStream) {};
  // The first pass orders the stream. The second notes the uses again, behind all that the body enqueued.
  submit(timeline, uses, {.label = work.label}, nothing);
  try {
    to_driver(timeline.stream());
  } catch (...) {
    if (!context_.faulted()) or_log([&] { submit(timeline, uses, {}, nothing); });
    throw;
  }
  submit(timeline, uses, {work.kind}, nothing);
}

bool Ordering::submit_behind(const History& history, Submit to_driver) {
  std::unique_lock guard(books_);
  // Where streams fork and join, the one that has worked last is the one that follows the others.
  Timeline* last = nullptr;
  history.for_each_hazard(true, [&](const Point& use) {
    if (last == nullptr || use.timeline->claimed_ > last->claimed_) last = use.timeline;
  });
  if (last == nullptr || !last->open_ || last->borrowed() || last->submitted_.value() != last->claimed_ ||
      (hold_ != nullptr && is_held(*last, {})))
    return false;
  bool behind = true;
  history.for_each_hazard(true, [&](const Point& use) { behind &= last->follows(use); });
  if (!behind) return false;
  const Turn turn = claim(*last);
  const Work work;
  tally_.add(work);
  guard.unlock();
  note_held(Rank::stream);
  turn.take(work, to_driver);
  return true;
}

void Ordering::join(Timeline& timeline) {
  for (const Point& end : ends()) timeline.follow(end);
}

std::vector<Point> Ordering::hazards(const History& history, bool writing) {
  std::vector<Point> points;
  const std::scoped_lock guard(books_);
  history.for_each_hazard(writing, [&](const Point& use) {
    if (!use.timeline->finished(use.tick)) points.push_back(use);
  });
  return points;
}

std::vector<Point> Ordering::ends() {
  std::vector<Point> points;
  const std::scoped_lock guard(books_);
  for (const auto& timeline : timelines_) {
    if (!timeline->finished(timeline->claimed_)) points.push_back({timeline.get(), timeline->claimed_});
  }
  return points;
}

Tick Ordering::latest(const Timeline& timeline) {
  const std::scoped_lock guard(books_);
  return timeline.claimed_;
}

void Ordering::count(const Work& work) {
  const std::scoped_lock guard(books_);
  tally_.add(work);
}

Tally Ordering::tally() {
  const std::scoped_lock guard(books_);
  return tally_;
}

}  // namespace barecuda::detail
