#include "core/memory/pinned_block.hpp"

#include <barecuda/detail/pinned_bytes.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/overflow.hpp"
#include "core/graph/capture.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {

PinnedBlock::PinnedBlock(const GpuState& gpu, std::size_t bytes)
    : Resource(gpu.device), waiting_(gpu.waiting()) {
  gpu.context.require_usable();
  Allocator& allocator = device->allocator;
  const std::size_t size = Allocator::pinned_size(bytes);
  // The release is set up first, so that nothing can fail between pinning and owning.
  const auto pinned = std::make_shared<void*>();
  on_release([&allocator, pinned, size] {
    if (*pinned != nullptr) allocator.give_pinned(*pinned, size);
  });
  device->releases.collect_some();
  *pinned = allocator.take_pinned(size);
  if (*pinned == nullptr) {
    device->trim();
    *pinned = allocator.take_pinned(size);
  }
  if (*pinned == nullptr) {
    gpu.context.raise(raw::Result::out_of_memory, gpu.context.api.mem_host_alloc.name,
                      cat("cannot pin ", bytes_text(size), " of host memory"));
  }
  data_ = static_cast<std::byte*>(*pinned);
  history.contended = true;  // The host waits for it, and should wait for no more than its own copies.
}

bool PinnedBlock::idle(bool write) const {
  context.require_usable();
  return std::ranges::all_of(device->ordering.hazards(history, write),
                             [](const Point& use) { return use.timeline->poll(use.tick); });
}

void PinnedBlock::wait(bool write) const {
  context.require_usable();
  for (const Point& use : device->ordering.hazards(history, write)) use.timeline->wait(use.tick, waiting_);
}

PinnedBytes::PinnedBytes(const Stream& stream, Extent count, std::size_t element_bytes) {
  std::int64_t bytes = 0;
  if (multiply_overflows(count.value(), static_cast<std::int64_t>(element_bytes), bytes)) {
    fail(ErrorKind::invalid_argument, "the size of a pinned buffer of ", count,
         " elements overflows 64 bits");
  }
  if (bytes == 0) return;
  require_unguarded("a pinned allocation");
  size_ = static_cast<std::size_t>(bytes);
  block_ = std::make_shared<PinnedBlock>(state_of(stream), size_);
}

void* PinnedBytes::host_access(bool write) const {
  if (!block_) return nullptr;
  if (const Capture* capture = Capture::on(*block_->device);
      capture != nullptr && capture->has_recorded(*block_)) {
    refuse_in_capture(*block_->device, "waiting for a pinned buffer that the capture uses",
                      "read or write it between replays");
  }
  if (!block_->idle(write)) {
    block_->device->count_wait();
    block_->wait(write);
  }
  return block_->data();
}

bool PinnedBytes::ready(bool write) const { return !block_ || block_->idle(write); }

}  // namespace barecuda::detail
