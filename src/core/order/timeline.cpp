#include "core/order/timeline.hpp"

#include <algorithm>
#include <chrono>

namespace barecuda::detail {
namespace {

/// Polling needs no flag on the context, which is shared. The naps add at most a sixteenth to a long wait.
template <class Ready>
void sleep_until(const Ready& ready) {
  using namespace std::chrono;
  for (const auto start = steady_clock::now(); !ready();)
    std::this_thread::sleep_for(std::clamp<nanoseconds>((steady_clock::now() - start) / 16, 20us, 2ms));
}

}  // namespace

bool event_reached(const Context& context, raw::Event event) {
  const DriverScope scope(context);
  const raw::Result result = context.attempt(context.api.event_query, event);
  if (result != raw::Result::not_ready) context.check(result, context.api.event_query.name);
  return result == raw::Result::success;
}

void wait_for_event(const Context& context, raw::Event event, Waiting waiting) {
  const DriverScope scope(context);
  if (waiting == Waiting::sleep) sleep_until([&] { return event_reached(context, event); });
  // After polling this returns at once. It is still needed, since only a real wait flushes kernels' printf.
  context.call(context.api.event_synchronize, event);
}

Timeline::~Timeline() {
  for (const Fence& fence : fences_) OwnedEvent(context_, fence.event);
}

void Timeline::attach(raw::Stream stream, bool borrowed) noexcept {
  const std::scoped_lock guard(record_lock_);
  stream_ = stream;
  borrowed_ = borrowed;
}

void Timeline::mark_finished(Tick tick) noexcept {
  for (Tick known = finished_; known < tick && !finished_.compare_exchange_weak(known, tick);) continue;
}

std::optional<Timeline::Fence> Timeline::find_fence(Tick tick) {
  const std::scoped_lock guard(fences_lock_);
  if (finished(tick)) return Fence{tick, nullptr};
  const auto used = std::span(fences_).first(fence_count_);
  const auto found = std::ranges::lower_bound(used, tick, {}, &Fence::tick);
  return found == used.end() ? std::nullopt : std::optional(*found);
}

Timeline::Fence Timeline::fence_after(Tick tick) {
  submitted_.wait_for(tick);
  if (const auto placed = find_fence(tick)) return *placed;
  const std::scoped_lock guard(record_lock_);
  return find_or_record_fence(tick);
}

Timeline::Fence& Timeline::spare_fence() {
  const std::scoped_lock guard(fences_lock_);
  const auto used = std::span(fences_).first(fence_count_);
  const auto pending = std::ranges::upper_bound(used, finished_.load(), {}, &Fence::tick);
  if (pending != used.begin()) {
    fence_count_ = static_cast<std::size_t>(std::ranges::rotate(used, pending).begin() - used.begin());
  } else if (fence_count_ == fences_.size()) {
    // The newest keep a pipeline's waits exact. The oldest stays too: if it were always the one to be
    // recorded again, a GPU that is far behind would never reach any of them.
    std::ranges::rotate(used.subspan(1), used.begin() + 2);
    --fence_count_;
  }
  return fences_[fence_count_];
}

Timeline::Fence Timeline::find_or_record_fence(Tick tick) {
  if (const auto placed = find_fence(tick)) return *placed;
  Fence& fence = spare_fence();
  const DriverScope scope(context_);
  if (fence.event == nullptr) fence.event = make_event(context_).disown();
  fence.tick = submitted_.value();
  // A thread that still has this event from its last use now waits for a later point, which is safe.
  context_.call(context_.api.event_record, fence.event, stream_);
  const std::scoped_lock guard(fences_lock_);
  ++fence_count_;
  return fence;
}

void Timeline::place_fence(Tick tick) { fence_after(tick); }

bool Timeline::reached(const Fence& fence) {
  const auto ask = [&](const Fence& asked) {
    if (asked.event != nullptr && !event_reached(context_, asked.event)) return false;
    mark_finished(asked.tick);
    return true;
  };
  if (ask(fence)) return true;
  // This one may be recorded again before it is reached. The oldest never is, so progress shows there.
  if (const auto oldest = find_fence(finished_ + 1); oldest && oldest->tick < fence.tick) ask(*oldest);
  return false;
}

bool Timeline::poll(Tick tick) {
  if (finished(tick)) return true;
  if (submitted_.value() < tick) return false;
  if (const auto placed = find_fence(tick)) return reached(*placed);
  // Whoever holds this lock is placing such a fence, and may be blocked on the stream's full queue.
  const std::unique_lock guard(record_lock_, std::try_to_lock);
  return guard && reached(find_or_record_fence(tick));
}

void Timeline::wait(Tick tick, Waiting waiting) {
  Fence fence = fence_after(tick);
  if (waiting == Waiting::sleep) sleep_until([&] { return reached(fence = fence_after(tick)); });
  if (fence.event != nullptr) wait_for_event(context_, fence.event, Waiting::spin);
  mark_finished(fence.tick);
}

void Timeline::synchronize(Waiting waiting) {
  const Tick last = submitted_.value();
  const DriverScope scope(context_);
  if (waiting == Waiting::spin) {
    context_.call(context_.api.stream_synchronize, stream_);
  } else {
    const OwnedEvent end = make_event(context_);
    context_.call(context_.api.event_record, end.get(), stream_);
    wait_for_event(context_, end.get(), waiting);
  }
  mark_finished(last);
}

void Timeline::drain(Tick tick) noexcept {
  submitted_.wait_for(tick);
  const DriverScope scope(context_);
  // With this lock held and no fence in place, the stream has not been closed.
  const std::scoped_lock guard(record_lock_);
  if (const auto placed = find_fence(tick); !placed) {
    context_.release(context_.api.stream_synchronize, stream_);
  } else if (placed->event != nullptr) {
    context_.release(context_.api.event_synchronize, placed->event);
  }
  mark_finished(tick);
}

bool Timeline::follows(Point point) const noexcept {
  const Followed& known = followed_[point.timeline->index % followed_.size()];
  return point.timeline == this || point.timeline->finished(point.tick) ||
         (known.timeline == point.timeline && known.tick >= point.tick);
}

void Timeline::follow(Point point) {
  if (follows(point)) return;
  const Fence fence = point.timeline->fence_after(point.tick);
  if (fence.event == nullptr) return;
  const DriverScope scope(context_);
  context_.call(context_.api.stream_wait_event, stream_, fence.event, 0);
  followed_[point.timeline->index % followed_.size()] = {point.timeline, fence.tick};
}

}  // namespace barecuda::detail
