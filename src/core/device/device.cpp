#include "core/device/device.hpp"

#include <map>

#include "base/fail.hpp"
#include "base/os/lifetime.hpp"
#include "core/core.hpp"

namespace barecuda::detail {
namespace {

struct DeviceRegistry {
  CacheLock lock;
  std::map<std::pair<void*, int>, std::weak_ptr<Device>> devices;
};

DeviceRegistry& device_registry();

/// A plugin may be unloaded with a `Gpu` that it never destroyed, whose callbacks are the plugin's code.
void finish_all_devices() noexcept {
  if (!driver_is_reachable()) return;
  for (const auto& [key, entry] : device_registry().devices) {
    if (const auto device = entry.lock(); device && !device->context.faulted())
      or_log([&] { device->wait_for_all(); });
  }
}

DeviceRegistry& device_registry() {
  // Never destroyed, since a global's destructor may still open a device.
  static auto* const registry = [] {
    os::at_unload(finish_all_devices);
    return new DeviceRegistry;
  }();
  return *registry;
}

}  // namespace

std::shared_ptr<Device> Device::open(const LoadedDriver& driver, const DeviceInfo& info) {
  DeviceRegistry& registry = device_registry();
  const std::scoped_lock guard(registry.lock);
  auto& entry = registry.devices[{driver.object.handle(), info.ordinal}];
  auto device = entry.lock();
  if (!device) entry = device = std::make_shared<Device>(std::make_shared<const Context>(driver, info));
  device->context.require_usable();
  return device;
}

Device::Device(std::shared_ptr<const Context> retained) : shared_context(std::move(retained)) {}

Device::~Device() {
  if (driver_is_reachable() && !context.faulted()) or_log([&] { wait_for_all(); });
}

void Device::wait_for_all() {
  context.require_usable();
  for (const Point& end : ordering.ends()) end.timeline->wait(end.tick, Waiting::spin);
}

void Device::trim() {
  wait_for_all();
  releases.collect_all();
  allocator.trim();
}

void Device::count_wait() {
  context.require_usable();
  require_unguarded("a wait");
  refuse_in_enqueue("a wait");
  ++waits_;
  allocator.limit_spare(live_bytes_);
}

void Device::count_allocated(std::size_t bytes) noexcept {
  const std::uint64_t live = live_bytes_ += bytes;
  for (std::uint64_t peak = peak_bytes_; peak < live && !peak_bytes_.compare_exchange_weak(peak, live);)
    continue;
}

Counters Device::counters() {
  Counters counters = ordering.tally().counters();
  counters.live_bytes = live_bytes_;
  counters.peak_bytes = std::max<std::uint64_t>(peak_bytes_, counters.live_bytes);
  counters.waits = waits_;
  counters.jit_compiles = jit_compiles_;
  return counters;
}

StreamState::StreamState(std::shared_ptr<Device> owner, OwnedStream owned)
    : device_(std::move(owner)),
      owned_(std::move(owned)),
      timeline(device_->ordering.open(owned_.get(), false)) {}

StreamState::StreamState(std::shared_ptr<Device> owner, raw::Stream borrowed)
    : device_(std::move(owner)), owned_(device_->context), timeline(device_->ordering.open(borrowed, true)) {}

StreamState::~StreamState() {
  if (driver_is_reachable()) device_->ordering.close(timeline);
}

void allow_peer(Device& owner, const Device& reader) { owner.allocator.allow_peer(reader.context); }

Resource::Resource(std::shared_ptr<Device> owner) noexcept
    : device(std::move(owner)), context(device->context) {}

Resource::~Resource() {
  Attachment* attached = attachment_;
  if ((!release_ && attached == nullptr) || !driver_is_reachable()) return;
  const auto after_uses = [&](std::function<void()> release) {
    or_log([&] { device->releases.add(device->ordering.hazards(history, true), std::move(release)); });
  };
  if (attached != nullptr) after_uses([attached] { delete attached; });
  if (release_) after_uses(std::move(release_));
  device->releases.collect_some();
}

}  // namespace barecuda::detail
