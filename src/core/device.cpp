#include "core/device.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/fail.hpp"
#include "core/resource.hpp"
#include "core/thread_state.hpp"

namespace barecuda::detail {

std::shared_ptr<Device> Device::open(const LoadedDriver& driver, const DeviceInfo& info) {
  struct Registry {
    std::mutex lock;
    std::map<std::pair<void*, int>, std::weak_ptr<Device>> devices;
  };
  // Never destroyed, since a global's destructor may still open a device.
  static auto& registry = *new Registry;
  const std::scoped_lock guard(registry.lock);
  auto& entry = registry.devices[{driver.object.handle(), info.ordinal}];
  auto device = entry.lock();
  if (!device) entry = device = std::make_shared<Device>(std::make_shared<const Context>(driver, info));
  device->context.require_usable();
  return device;
}

Device::Device(std::shared_ptr<const Context> retained) : shared_context(std::move(retained)) {}

Device::~Device() {
  if (!driver_is_reachable()) return;
  const DriverScope scope(context);
  for (const auto& lane : ordering.lanes()) {
    if (!context.faulted()) or_log([&] { wait({{lane.get(), lane->last}}, Waiting::spin); });
  }
  for (const Retired& retired : retired_) or_log(retired.release);
}

Lane& Device::spare_lane() {
  if (spare_lane_ == nullptr) {
    const DriverScope scope(context);
    if (spare_stream_.get() == nullptr) *spare_stream_.out() = make_stream(context).disown();
    spare_lane_ = &ordering.open(spare_stream_.get(), false);
  }
  return *spare_lane_;
}

std::vector<Device::Point> Device::pending(const History& history, bool reads_too) {
  std::vector<Point> points;
  const std::scoped_lock guard(lock);
  ordering.for_each_use(history, reads_too, [&](Lane& lane, Tick tick) {
    if (lane.done < tick) points.push_back({&lane, tick});
  });
  return points;
}

bool Device::all_finished(const std::vector<Point>& points) {
  const std::scoped_lock guard(lock);
  const DriverScope scope(context);
  // No early exit: asking also places the fence, and a later one would wait for more than it must.
  bool all = true;
  for (const Point& point : points) all = ordering.finished(*point.lane, point.tick) && all;
  return all;
}

bool Device::idle(const History& history, bool write) {
  context.require_usable();
  return all_finished(pending(history, write));
}

void Device::wait_until_idle(const History& history, bool write, Waiting waiting) {
  context.require_usable();
  wait(pending(history, write), waiting);
}

void Device::wait(raw::Event event, Waiting waiting) const {
  const DriverScope scope(context);
  if (waiting == Waiting::spin) return context.call(context.api.event_synchronize, event);
  // Polling needs no flag on the context, which is shared. The naps add at most a sixteenth to a long wait.
  using namespace std::chrono;
  const auto start = steady_clock::now();
  raw::Result result{};
  while ((result = context.attempt(context.api.event_query, event)) == raw::Result::not_ready) {
    std::this_thread::sleep_for(std::clamp<nanoseconds>((steady_clock::now() - start) / 16, 20us, 2ms));
  }
  context.check(result, context.api.event_query.name);
}

void Device::wait(const std::vector<Point>& points, Waiting waiting) {
  for (const auto& [lane, tick] : points) {
    std::unique_lock guard(lock);
    if (lane->done >= tick) continue;
    // Should another thread record this event again, it only moves later on the same lane.
    const Lane::Fence fence = ordering.fence_after(*lane, tick);
    guard.unlock();
    wait(fence.event, waiting);
    guard.lock();
    lane->done = std::max(lane->done, fence.tick);
  }
}

void Device::wait(Lane& lane, Waiting waiting) {
  std::unique_lock guard(lock);
  const Tick last = lane.last;
  guard.unlock();
  // The stream itself is waited for, since it may hold work that went around the gate.
  const DriverScope scope(context);
  if (waiting == Waiting::spin) {
    context.call(context.api.stream_synchronize, lane.stream);
  } else {
    const OwnedEvent end = make_event(context);
    context.call(context.api.event_record, end.get(), lane.stream);
    wait(end.get(), waiting);
  }
  guard.lock();
  lane.done = std::max(lane.done, last);
}

void Device::count_wait() {
  context.require_usable();
  require_unguarded("a wait");
  const std::scoped_lock guard(lock);
  ++counters.waits;
}

void Device::retire(const History& history, std::function<void()> release) noexcept {
  if (!driver_is_reachable()) return;
  or_log([&] {
    const std::scoped_lock guard(lock);
    retired_.push_back({pending(history, true), std::move(release)});
    any_retired_ = true;
  });
  collect_due();
}

void Device::collect_due() noexcept {
  if (this_thread.in_callback) return;
  std::list<Retired> due;
  or_log([&] {
    const std::scoped_lock guard(lock);
    for (auto next = retired_.begin(); next != retired_.end();) {
      const auto entry = next++;
      if (context.faulted() || all_finished(entry->after)) due.splice(due.end(), retired_, entry);
    }
    any_retired_ = !retired_.empty();
  });
  // Outside the lock: unloading and unpinning can block.
  const DriverScope scope(context);
  for (const Retired& retired : due) or_log(retired.release);
}

void Device::wait_for_all() {
  context.require_usable();
  std::vector<Point> ends;
  {
    const std::scoped_lock guard(lock);
    for (const auto& lane : ordering.lanes()) ends.push_back({lane.get(), lane->last});
  }
  wait(ends, Waiting::spin);
}

void Device::trim() {
  wait_for_all();
  collect();
  allocator.trim();
}

Resource::~Resource() {
  if (release_) device->retire(history, std::move(release_));
}

}  // namespace barecuda::detail
