#include <barecuda/pinned.hpp>

#include "base/fail.hpp"
#include "copy/host_copy.hpp"
#include "copy/strided.hpp"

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
