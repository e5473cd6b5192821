#include "core/memory/host_visible.hpp"

#include <algorithm>

#include "core/graph/capture.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {

HostVisible::HostVisible(const GpuState& gpu) noexcept : Resource(gpu.device), waiting_(gpu.waiting()) {
  history.contended = true;  // The host waits for it, and should wait for no more than its own work.
}

bool HostVisible::idle(bool write) const {
  context.require_usable();
  return std::ranges::all_of(
      needs_idle_device_ ? device->ordering.ends() : device->ordering.hazards(history, write),
      [](const Point& use) { return use.timeline->poll(use.tick); });
}

void HostVisible::wait(bool write) const {
  context.require_usable();
  for (const Point& use :
       needs_idle_device_ ? device->ordering.ends() : device->ordering.hazards(history, write))
    use.timeline->wait(use.tick, waiting_);
}

std::byte* HostVisible::access(bool write) const {
  if (const Capture* capture = Capture::on(*device); capture != nullptr && capture->has_recorded(*this)) {
    refuse_in_capture(*device, "waiting for a pinned buffer or other host memory that the capture uses",
                      "read or write it between replays");
  }
  if (!idle(write)) {
    device->count_wait();
    wait(write);
  }
  return data_;
}

}  // namespace barecuda::detail
