#include "core/order/releases.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace barecuda::detail {

Releases::~Releases() {
  if (entries_.empty() || !driver_is_reachable()) return;
  const DriverScope scope(context_);
  for (const auto& [key, entry] : entries_) {
    for (const Point& point : entry.after) {
      if (!context_.faulted()) or_log([&] { point.timeline->wait(point.tick, Waiting::sleep); });
    }
    or_log(entry.release);
  }
}

Releases::Key Releases::key_of(const Entry& entry) noexcept {
  if (entry.after.empty()) return {};
  return {entry.after.back().timeline->index, entry.after.back().tick};
}

void Releases::add(std::vector<Point> after, std::function<void()> release) {
  // A host callback must not call the driver, so there everything is left to a later call.
  if (!this_thread.in_callback) {
    if (after.empty() || context_.faulted()) {
      const DriverScope scope(context_);
      return or_log(release);
    }
    for (const Point& point : after) or_log([&] { point.timeline->place_fence(point.tick); });
  }
  // An entry moves through its streams in the order in which they are visited, so one round finds it due.
  std::ranges::sort(after, std::greater<>(), [](const Point& point) { return point.timeline->index; });
  Entry entry{std::move(after), std::move(release)};
  const Key key = key_of(entry);
  const std::scoped_lock guard(lock_);
  entries_.emplace(key, std::move(entry));
  any_ = true;
}

Releases::Entries::node_type Releases::take_due(std::uint64_t index) {
  const auto first = [&] {
    const auto found = entries_.lower_bound({index, 0});
    return found != entries_.end() && found->first.first == index ? found : entries_.end();
  };
  std::unique_lock guard(lock_);
  for (auto entry = first(); entry != entries_.end(); entry = first()) {
    std::vector<Point>& after = entry->second.after;
    if (after.empty() || context_.faulted()) {
      auto due = entries_.extract(entry);
      any_ = !entries_.empty();
      return due;
    }
    const Point point = after.back();
    if (point.timeline->finished(point.tick)) {
      // It goes on to wait for its next stream. With none left it keeps its place.
      after.pop_back();
      if (after.empty()) continue;
      auto moved = entries_.extract(entry);
      moved.key() = key_of(moved.mapped());
      entries_.insert(std::move(moved));
      continue;
    }
    guard.unlock();
    if (!point.timeline->poll(point.tick)) return {};
    guard.lock();
  }
  return {};
}

void Releases::collect_due(std::uint64_t index, std::size_t streams) noexcept {
  if (this_thread.in_callback) return;
  const DriverScope scope(context_);
  or_log([&] {
    for (; streams > 0; --streams, ++index) {
      {
        const std::scoped_lock guard(lock_);
        const auto next = entries_.lower_bound({index, 0});
        if (next == entries_.end()) break;
        index = next->first.first;
      }
      // Outside the lock: unloading and unpinning can block, and a release may be the application's code.
      while (const auto due = take_due(index)) or_log(due.mapped().release);
    }
  });
  resume_at_ = streams > 0 ? 0 : index;
}

}  // namespace barecuda::detail
