#include <barecuda/pinned.hpp>

#include "core/capture.hpp"
#include "core/pinned_block.hpp"
#include "core/strided.hpp"
#include "core/thread_state.hpp"

namespace barecuda::detail {
namespace {

/// False if there is nothing to copy.
bool check_transfer(const AnyView& view, std::size_t bytes, std::string_view direction) {
  if (bytes != view.size() * view.element_bytes()) {
    fail(ErrorKind::invalid_argument, "the host side of ", direction, " holds ", bytes / view.element_bytes(),
         " elements (", bytes, " bytes), but ", view.dtype(), view.shape(), " has ", view.size(),
         "; the lengths must be equal");
  }
  if (bytes != 0) require_unguarded(direction);
  return bytes != 0;
}

}  // namespace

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
  device->collect();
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

void enqueue_upload(const Stream& stream, const HostCopy& copy) {
  const Context& context = state_of(stream).context;
  const Work work{Work::Kind::upload, "upload", copy.bytes, copy.offset != 0};
  pass_gate(stream, {writes(copy.view), ResourceUse{copy.block, false}.use()}, work,
            [&](NativeStream native) {
              context.call(context.api.memcpy_htod_async, address_of(copy.view.data()) + copy.offset,
                           copy.host, copy.bytes, native);
            });
}

void enqueue_download(const Stream& stream, const HostCopy& copy) {
  const Context& context = state_of(stream).context;
  const Work work{Work::Kind::download, "download", copy.bytes, copy.offset != 0};
  pass_gate(stream, {reads(copy.view), ResourceUse{copy.block, true}.use()}, work, [&](NativeStream native) {
    context.call(context.api.memcpy_dtoh_async, const_cast<std::byte*>(copy.host),
                 address_of(copy.view.data()) + copy.offset, copy.bytes, native);
  });
}

void upload_through(const Stream& stream, const AnyView& view, std::size_t bytes,
                    FunctionRef<void(const AnyView&)> upload) {
  if (!check_transfer(view, bytes, "an upload")) return;
  writes(view);
  if (view.contiguous()) return upload(view);
  const AnyView packed = allocate(stream, Internals::element(view), view.shape(), CallSite::here());
  upload(packed);
  copy_strided(stream, view, packed);
}

void download_through(const Stream& stream, const AnyView& view, std::size_t bytes,
                      FunctionRef<void(const AnyView&)> download) {
  if (!check_transfer(view, bytes, "a download")) return;
  reads(view);
  if (view.contiguous()) return download(view);
  const AnyView packed = allocate(stream, Internals::element(view), view.shape(), CallSite::here());
  copy_strided(stream, packed, view);
  download(packed);
}

PinnedBytes::PinnedBytes(const Stream& stream, Extent count, std::size_t element_bytes) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count.value(), element_bytes, &bytes)) {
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

void PinnedBytes::upload(const Stream& stream, const AnyView& to) const {
  upload_through(stream, to, size(), [&](const AnyView& run) {
    enqueue_upload(stream, {run, 0, size_, block_->data(), block_.get()});
  });
}

void PinnedBytes::download(const Stream& stream, const AnyView& from) const {
  download_through(stream, from, size(), [&](const AnyView& run) {
    enqueue_download(stream, {run, 0, size_, block_->data(), block_.get()});
  });
}

}  // namespace barecuda::detail
