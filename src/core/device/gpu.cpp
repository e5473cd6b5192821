#include <barecuda/gpu.hpp>

#include <algorithm>

#include "base/host_memory.hpp"
#include "core/core.hpp"
#include "core/device/device.hpp"

namespace barecuda {

using detail::state_of;

const DeviceInfo& Gpu::info() const noexcept { return state_of(stream_).context.info; }

const DriverInfo& Gpu::driver() const noexcept { return state_of(stream_).context.driver.info; }

const Profile& Gpu::profile() const noexcept { return state_of(stream_).profile; }

const Options& Gpu::options() const noexcept { return state_of(stream_).options; }

LibraryInfo Gpu::prepare(Library library) const { return state_of(stream_).library(library).info; }

void Gpu::trim() const {
  detail::GpuState& state = state_of(stream_);
  detail::begin_wait(*state.device, "Gpu::trim");
  state.device->wait_for_all();
  state.trim_slots();
  state.device->trim();
}

MemoryInfo Gpu::memory() const {
  const detail::Device& device = *state_of(stream_).device;
  device.context.require_usable();
  const detail::DriverScope scope(device.context);
  MemoryInfo memory{.pooled_bytes = device.allocator.pooled_bytes()};
  std::size_t total = 0;
  device.context.call(device.context.api.mem_get_info, &memory.free_bytes, &total);
  // There the driver counts the page cache as used, though an allocation would take it back.
  if (info().integrated && !device.context.driver.simulated())
    memory.free_bytes = std::max(memory.free_bytes, std::min(detail::available_host_bytes(), total));
  return memory;
}

Counters Gpu::counters() const {
  detail::Device& device = *state_of(stream_).device;
  if (detail::process_state == detail::ProcessState::forked) detail::refuse_forked();
  return device.counters();
}

std::optional<Error> Gpu::health() const { return state_of(stream_).context.fault(); }

const raw::Driver& raw::driver(const Gpu& gpu) noexcept { return state_of(gpu).context.api; }

raw::Context raw::context(const Gpu& gpu) noexcept { return state_of(gpu).context.handle(); }

}  // namespace barecuda
