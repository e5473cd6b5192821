#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "copy/strided.hpp"
#include "core/core.hpp"

namespace barecuda {

using namespace detail;

namespace {

void copy_run(const Stream& stream, const AnyView& to, const AnyView& from) {
  const Context& context = state_of(stream).context;
  const std::size_t bytes = to.size() * to.element_bytes();
  pass_gate(stream, {writes(to), reads(from)}, {Work::Kind::device_copy, "copy", bytes},
            [&](NativeStream native) {
              context.call(context.api.memcpy_dtod_async, address_of(to.data()), address_of(from.data()),
                           bytes, native);
            });
}

void copy_from_peer(const Stream& stream, const AnyView& to, const AnyView& from) {
  const Resource& source = *Internals::memory(from);
  const Context& here = state_of(stream).context;
  const Context& there = source.context;
  for (const Device* device : {state_of(stream).device.get(), source.device.get()}) {
    refuse_in_capture(*device, "a copy between GPUs", "copy before or after the replay");
  }
  if (here.driver.object.handle() != there.driver.object.handle()) {
    fail(ErrorKind::invalid_argument, "the two views belong to different drivers; copy through the host");
  }
  if (!from.contiguous()) {
    fail(ErrorKind::invalid_argument,
         "the source of a copy between GPUs is strided; copy it to a contiguous tensor on its own GPU first");
  }
  if (!to.contiguous()) {
    const AnyView landing = allocate(stream, Internals::element(to), to.shape(), CallSite::here());
    copy_from_peer(stream, landing, from);
    return copy_strided(stream, to, landing);
  }
  copy_between_gpus(stream, to, from);
}

/// The narrowest of 1, 2 and 4 bytes whose repeats make up the element; 0 if none does.
std::size_t pattern_width(std::span<const std::byte> element, const void* start) {
  for (const std::size_t width : {1U, 2U, 4U}) {
    if (element.size() % width != 0 || address_of(start) % width != 0) break;
    if (std::ranges::equal(element.subspan(width), element.first(element.size() - width))) return width;
  }
  return 0;
}

}  // namespace

void AnyView::copy_from(const Stream& stream, const AnyView& source) const {
  if (shape_ != source.shape_ || dtype() != source.dtype() || element_bytes() != source.element_bytes()) {
    fail(ErrorKind::invalid_argument, "cannot copy ", source.dtype(), source.shape_, " into ", dtype(),
         shape_, "; a copy neither reshapes nor converts");
  }
  if (resource_of(writes(*this)) == nullptr) return;
  if (resource_of(reads(source))->device != memory_->device) return copy_from_peer(stream, *this, source);
  if (may_overlap(*this, source)) {
    fail(ErrorKind::invalid_argument,
         "the source and destination of a copy overlap; go through a temporary tensor");
  }
  if (contiguous_ && source.contiguous_) return copy_run(stream, *this, source);
  copy_strided(stream, *this, source);
}

void AnyView::fill(const Stream& stream, std::span<const std::byte> element) const {
  if (element.size() != element_bytes()) {
    fail(ErrorKind::invalid_argument, "a fill value of ", element.size(), " bytes does not fit elements of ",
         element_bytes());
  }
  if (resource_of(writes(*this)) == nullptr) return;
  const std::size_t width = contiguous_ ? pattern_width(element, data_) : 0;
  if (width == 0) return fill_strided(stream, *this, element);

  const Context& context = state_of(stream).context;
  const std::size_t bytes = size() * element_bytes();
  unsigned word = 0;
  std::memcpy(&word, element.data(), width);
  pass_gate(stream, {writes(*this)}, {Work::Kind::fill, "fill", bytes}, [&](NativeStream native) {
    const raw::Address start = address_of(data_);
    if (width == 1)
      context.call(context.api.memset_d8_async, start, static_cast<unsigned char>(word), bytes, native);
    if (width == 2)
      context.call(context.api.memset_d16_async, start, static_cast<unsigned short>(word), bytes / 2, native);
    if (width == 4) context.call(context.api.memset_d32_async, start, word, bytes / 4, native);
  });
}

}  // namespace barecuda
