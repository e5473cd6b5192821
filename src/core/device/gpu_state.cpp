#include "core/device/gpu_state.hpp"

#include "base/fail.hpp"
#include "base/policy.hpp"
#include "core/device/device.hpp"
#include "core/trace/ledger.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda::detail {

GpuState::GpuState(std::shared_ptr<Device> owner, Profile checked_profile, Options run_options)
    : device(std::move(owner)),
      context(device->context),
      profile(std::move(checked_profile)),
      options(std::move(run_options)),
      own_stream(std::make_shared<StreamState>(device, make_stream(context))),
      tracer(Tracer::create(*device, own_stream->timeline, options.tracing)) {}

GpuState::~GpuState() {
  for (Slot* slot = newest_slot_; slot != nullptr;) delete std::exchange(slot, slot->older_);
}

const std::shared_ptr<const Context>& GpuState::shared_context() const noexcept {
  return device->shared_context;
}

raw::Pool GpuState::pool() const noexcept {
  return options.plain_memory ? nullptr : device->allocator.pool();
}

void GpuState::count_jit() const noexcept { device->count_jit(); }

const LoadedLibrary& GpuState::library(Library which) {
  require_allowed(profile, which);
  context.require_usable();
  LibraryEntry& entry = [&]() -> LibraryEntry& {
    const std::scoped_lock guard(libraries_lock_);
    return libraries_[which];
  }();
  // A load takes long, and holds up only those who want the same library.
  const std::scoped_lock guard(entry.lock);
  if (!entry.loaded) {
    const DriverScope scope(context);
    LoadedLibrary loaded = load_library(which, context.driver.info, profile, options);
    Ledger::note(*this, Ledger::List::libraries,
                 {cat(which), cat(loaded.info.version), cat(loaded.info.path)});
    entry.loaded.emplace(std::move(loaded));
  }
  return *entry.loaded;
}

Slot* GpuState::add_slot(const void* key, std::unique_ptr<Slot> made) noexcept {
  made->key_ = key;
  made->older_ = newest_slot_;
  do {
    if (Slot* first = find_slot(key, made->older_)) return first;
  } while (!newest_slot_.compare_exchange_weak(made->older_, made.get()));
  return made.release();
}

void GpuState::trim_slots() {
  for (Slot* slot = newest_slot_; slot != nullptr; slot = slot->older_) slot->trim();
}

}  // namespace barecuda::detail
