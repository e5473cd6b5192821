#include "core/memory/pinned_block.hpp"

#include <barecuda/detail/pinned_bytes.hpp>

#include "base/fail.hpp"
#include "base/overflow.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {

PinnedBlock::PinnedBlock(const GpuState& gpu, std::size_t bytes) : HostVisible(gpu) {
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

void* PinnedBytes::host_access(bool write) const { return block_ ? block_->access(write) : nullptr; }

bool PinnedBytes::ready(bool write) const { return !block_ || block_->idle(write); }

}  // namespace barecuda::detail
