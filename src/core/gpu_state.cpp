#include "core/gpu_state.hpp"

#include "base/fail.hpp"
#include "base/policy.hpp"
#include "core/ledger.hpp"
#include "core/tracer.hpp"

namespace barecuda::detail {
namespace {

Lane* open_lane(Device& device, raw::Stream stream, bool foreign) {
  const std::scoped_lock guard(device.lock);
  const DriverScope scope(device.context);
  return &device.ordering.open(stream, foreign);
}

}  // namespace

StreamState::StreamState(std::shared_ptr<Device> owner, OwnedStream owned)
    : device_(std::move(owner)), owned_(std::move(owned)), lane_(open_lane(*device_, owned_.get(), false)) {}

StreamState::StreamState(std::shared_ptr<Device> owner, raw::Stream borrowed)
    : device_(std::move(owner)), owned_(device_->context), lane_(open_lane(*device_, borrowed, true)) {}

StreamState::~StreamState() {
  const Context& context = device_->context;
  if (!driver_is_reachable()) return;
  const std::scoped_lock guard(device_->lock);
  const DriverScope scope(context);
  try {
    if (!context.faulted()) device_->ordering.fence_last(*lane_);
  } catch (const std::exception& error) {
    // With no fence to wait for later, the work has to be waited for now.
    log(error.what());
    context.release(context.api.stream_synchronize, lane_->stream);
    lane_->done = lane_->last;
  }
  lane_->open = false;
}

GpuState::GpuState(std::shared_ptr<Device> owner, Profile checked_profile, Options run_options)
    : device(std::move(owner)),
      profile(std::move(checked_profile)),
      options(std::move(run_options)),
      own_stream(std::make_shared<StreamState>(device, make_stream(context))),
      tracer(Tracer::create(*device, own_stream->lane(), options.tracing)) {}

GpuState::~GpuState() = default;

const LoadedLibrary& GpuState::library(Library which) {
  require_allowed(profile, which);
  context.require_usable();
  const std::scoped_lock guard(library_lock_);
  auto found = libraries_.find(which);
  if (found == libraries_.end()) {
    const DriverScope scope(context);
    LoadedLibrary loaded = load_library(which, context.driver.info, profile, options);
    Ledger::note(*this, Ledger::List::libraries, {cat(which), cat(loaded.info.version), loaded.info.path});
    found = libraries_.emplace(which, std::move(loaded)).first;
  }
  return found->second;
}

void GpuState::trim_slots() {
  std::vector<Slot*> made;
  {
    const std::scoped_lock guard(slot_lock_);
    for (const auto& entry : slots_) made.push_back(entry.second.get());
  }
  for (Slot* slot : made) {
    if (slot != nullptr) slot->trim();
  }
}

}  // namespace barecuda::detail
