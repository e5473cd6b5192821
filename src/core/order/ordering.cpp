#include "core/order/ordering.hpp"

#include <algorithm>
#include <functional>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {

constexpr auto once = std::uint64_t{1};
/// Counts are unsigned, so this takes work back out.
constexpr auto minus_once = ~std::uint64_t{0};

void add(Traffic& total, const Traffic& more, std::uint64_t times) noexcept {
  total.count += times * more.count;
  total.bytes += times * more.bytes;
}

void add(Counters& counters, const Work& work, std::uint64_t times) noexcept {
  const Traffic traffic{work.continuation ? 0U : 1U, work.bytes};
  switch (work.kind) {
    case Work::Kind::launch: counters.launches += times; break;
    case Work::Kind::replay: counters.replays += times; break;
    case Work::Kind::library_call: counters.library_calls += times; break;
    case Work::Kind::upload: add(counters.uploads, traffic, times); break;
    case Work::Kind::download: add(counters.downloads, traffic, times); break;
    case Work::Kind::device_copy: add(counters.device_copies, traffic, times); break;
    case Work::Kind::fill: add(counters.fills, traffic, times); break;
    case Work::Kind::allocation: add(counters.allocations, traffic, times); break;
    case Work::Kind::callback:
    case Work::Kind::ordering: break;
  }
  if (work.recorded == nullptr) return;
  counters.launches += times * work.recorded->launches;
  counters.library_calls += times * work.recorded->library_calls;
  for (const auto each :
       {&Counters::uploads, &Counters::downloads, &Counters::device_copies, &Counters::fills}) {
    add(counters.*each, work.recorded->*each, times);
  }
}

/// Where the timeline's read stands in the history, or would.
Point* place_of_read(History& history, const Timeline& timeline) noexcept {
  return std::ranges::lower_bound(history.reads, &timeline, std::less<>(), &Point::timeline);
}

[[gnu::cold]] void make_room_for_read(History& history) {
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

/// A claim's turn on its stream.
class Ordering::Turn {
 public:
  Turn(Timeline& timeline, const Claim& claim) noexcept : timeline_(timeline), tick_(claim.tick) {
    timeline.submitted_.wait_for(claim.previous);
    note_held(Rank::stream);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    note_released(Rank::stream);
    timeline_.submitted_.advance_to(tick_);
  }

 private:
  Timeline& timeline_;
  Tick tick_;
};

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
  if (work.reentrant) [[unlikely]]
    return submit_held(timeline, uses, work, to_driver);

  check_rank(Rank::stream);
  Waits waits;
  std::unique_lock guard(books_);
  if (hold_ != nullptr && is_held(timeline, uses)) [[unlikely]]
    lock_after_holds(guard);
  Claim claimed = claim(timeline);
  add(counters_, work, once);
  std::exception_ptr failure;
  try {
    uses.for_each([&](Resource& resource, bool writing) {
      require_same_device(context_, resource, work);
      History& history = resource.history;
      writing ? note_write(history, timeline, waits) : note_read(history, timeline, waits);
      history.fresh = work.kind == Work::Kind::allocation;
      claimed.fenced |= history.contended;
    });
  } catch (...) {
    failure = std::current_exception();  // A claim must have its turn first.
  }
  guard.unlock();

  try {
    const Turn turn(timeline, claimed);
    if (!waits.empty()) [[unlikely]]
      follow_all(timeline, waits);
    if (failure) [[unlikely]]
      std::rethrow_exception(failure);
    to_driver(timeline.stream());
  } catch (...) {
    abandon(timeline, claimed, work);
    throw;
  }
  if (claimed.fenced) [[unlikely]]
    timeline.place_fence(claimed.tick);
}

inline Ordering::Claim Ordering::claim(Timeline& timeline) noexcept {
  ++clock_;
  return {std::exchange(timeline.claimed_, clock_), clock_, timeline.borrowed()};
}

// These two list a use's waits before they enter it, so a history stays true if they run out of memory.

inline void Ordering::note_write(History& history, Timeline& timeline, Waits& waits) const {
  const auto is_other = [&](const Point& use) {
    return use.timeline != &timeline && use.timeline != nullptr;
  };
  if (is_other(history.write) || history.reads.size() > 1 ||
      (!history.reads.empty() && is_other(history.reads[0]))) [[unlikely]] {
    history.contended |= !history.fresh;
    history.for_each_hazard(true, [&](const Point& hazard) { add_wait(timeline, hazard, waits); });
  }
  history.write = {&timeline, clock_};
  history.reads.truncate(history.reads.begin());
}

inline void Ordering::note_read(History& history, Timeline& timeline, Waits& waits) const {
  Point* place = place_of_read(history, timeline);
  if (place != history.reads.end() && place->timeline == &timeline) {
    place->tick = clock_;  // Its last read has followed the write already.
    return;
  }
  if (history.reads.size() == history.reads.capacity()) [[unlikely]] {
    make_room_for_read(history);
    place = place_of_read(history, timeline);
  }
  if (history.write.timeline != nullptr) add_wait(timeline, history.write, waits);
  history.reads.insert(place, {&timeline, clock_});
}

[[gnu::noinline]] void Ordering::add_wait(const Timeline& timeline, Point hazard, Waits& waits) const {
  Timeline& other = *hazard.timeline;
  if (&other == &timeline || other.finished(hazard.tick)) return;
  if (other.wanted_by_ == clock_) {
    waits[other.wait_at_].tick = std::max(waits[other.wait_at_].tick, hazard.tick);
    return;
  }
  waits.reserve(waits.size() + 1);
  other.wanted_by_ = clock_;
  other.wait_at_ = waits.size();
  waits.insert(waits.end(), hazard);
}

[[gnu::noinline]] void Ordering::follow_all(Timeline& timeline, const Waits& waits) {
  try {
    for (const Point& wait : waits) timeline.follow(wait);
  } catch (...) {
    // The histories already say that the stream follows these, so that has to become true in another way.
    for (const Point& wait : waits) wait.timeline->drain(wait.tick);
    throw;
  }
}

[[gnu::cold]] void Ordering::abandon(Timeline& timeline, const Claim& claimed, const Work& work) noexcept {
  {
    const std::scoped_lock guard(books_);
    add(counters_, work, minus_once);
  }
  // The uses stay noted, since some of the work may have been enqueued.
  if (claimed.fenced && !context_.faulted()) or_log([&] { timeline.place_fence(claimed.tick); });
}

[[gnu::cold]] bool Ordering::is_held(const Timeline& timeline, const Uses& uses) const noexcept {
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

[[gnu::cold]] void Ordering::lock_after_holds(std::unique_lock<BooksLock>& guard) {
  guard.unlock();
  // The lock is fair, so this thread is let in before the holder's next body.
  const std::scoped_lock no_holds(enqueue_lock);
  guard.lock();
}

[[gnu::cold]] void Ordering::submit_held(Timeline& timeline, const Uses& uses, const Work& work,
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
  const Claim claimed = claim(*last);
  guard.unlock();
  const Turn turn(*last, claimed);
  to_driver(last->stream());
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
  add(counters_, work, once);
}

Counters Ordering::counters() {
  const std::scoped_lock guard(books_);
  return counters_;
}

}  // namespace barecuda::detail
