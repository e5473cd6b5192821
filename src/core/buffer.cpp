#include "core/buffer.hpp"

#include <algorithm>
#include <bit>

#include "core/capture.hpp"
#include "core/thread_state.hpp"
#include "core/tracer.hpp"

namespace barecuda {
namespace detail {
namespace {

std::size_t byte_size(Element element, const Shape& shape) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(shape.size(), element.bytes, &bytes)) {
    fail(ErrorKind::invalid_argument, "the size of shape ", shape, " at ", element.bytes,
         " bytes an element overflows 64 bits");
  }
  return static_cast<std::size_t>(bytes);
}

void set_bytes(const Stream& stream, const AnyView& view, std::byte value) {
  view.reinterpret(DType::u8).fill(stream, {&value, 1});
}

AnyView allocate_view(const Stream& stream, Element element, const Shape& shape, CallSite site,
                      Capture* capture) {
  const std::size_t bytes = byte_size(element, shape);
  if (bytes == 0) return Internals::view(nullptr, nullptr, element, shape);
  auto buffer =
      capture != nullptr ? capture->allocate(stream, bytes, site) : Buffer::allocate(stream, bytes, site);
  void* data = buffer->data();
  return Internals::view(std::move(buffer), data, element, shape);
}

}  // namespace

std::shared_ptr<Buffer> Buffer::allocate(const Stream& stream, std::size_t bytes, CallSite site) {
  GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  require_unguarded("an allocation");
  gpu.device->collect();
  auto buffer = std::make_shared<Buffer>(gpu.device);
  if (!gpu.options.plain_memory) buffer->pool_ = gpu.device->allocator.pool();
  if (!buffer->acquire(Internals::lane(stream), bytes)) [[unlikely]] {
    gpu.device->trim();
    if (!buffer->acquire(Internals::lane(stream), bytes)) {
      const MemoryInfo memory = stream.gpu().memory();
      gpu.context.raise(raw::Result::out_of_memory,
                        buffer->pool_ != nullptr ? gpu.context.api.mem_alloc_from_pool_async.name
                                                 : gpu.context.api.mem_alloc.name,
                        cat("requested ", bytes_text(bytes), " with ", bytes_text(memory.free_bytes),
                            " free and ", bytes_text(memory.pooled_bytes), " pooled"));
    }
  }
  if (gpu.tracer) [[unlikely]]
    gpu.tracer->note_allocation(buffer, bytes, site);
  return buffer;
}

bool Buffer::acquire(Lane& lane, std::size_t bytes) {
  const Context& context = device->context;
  std::unique_lock guard(device->lock, std::defer_lock);
  const DriverScope scope(
      context, pool_ != nullptr && !lane.foreign ? Binding::When::if_foreign : Binding::When::always);
  raw::Address address = 0;
  raw::Result result{};
  if (pool_ != nullptr) [[likely]] {
    guard.lock();
    if (lane.foreign) [[unlikely]]
      require_uncaptured(context, lane);
    result = context.api.mem_alloc_from_pool_async(&address, bytes, pool_, lane.stream);
  } else {
    result = context.api.mem_alloc(&address, bytes);  // It may block, so not under the lock.
    guard.lock();
  }
  if (result == raw::Result::out_of_memory) return false;
  context.check(result,
                pool_ != nullptr ? context.api.mem_alloc_from_pool_async.name : context.api.mem_alloc.name);

  address_ = address;
  bytes_ = bytes;
  Counters& counters = device->counters;
  ++counters.allocations.count;
  counters.allocations.bytes += bytes;
  counters.live_bytes += bytes;
  counters.peak_bytes = std::max(counters.peak_bytes, counters.live_bytes);
  if (pool_ == nullptr) {
    free_when_idle();
    return true;
  }
  // The memory is the stream's only from this point in it, so other streams must follow as they would a
  // write.
  device->ordering.advance(lane);
  Ordering::note(lane, history, true);
  history.fresh = true;
  if (lane.foreign) [[unlikely]]
    device->ordering.fence_last(lane);
  return true;
}

Buffer::~Buffer() {
  if (address_ == 0 || !driver_is_reachable()) return;
  const std::scoped_lock guard(device->lock);
  device->counters.live_bytes -= bytes_;
  if (pool_ == nullptr || device->context.faulted()) return;
  if (!this_thread.in_callback) or_log([&] { free_to_pool(); });
  // Failing that, a plain free follows once the work has finished.
  if (address_ != 0) or_log([&] { free_when_idle(); });
}

void Buffer::free_when_idle() {
  on_release(
      [&context = device->context, address = address_] { context.release(context.api.mem_free, address); });
}

void Buffer::free_to_pool() {
  Ordering& ordering = device->ordering;
  const Context& context = device->context;
  // On a stream that used it last, the free usually has nothing to wait for, and that stream can reuse it at
  // once.
  Lane* lane = history.writer;
  if (history.readers != 0)
    lane = ordering.lanes()[static_cast<std::size_t>(std::countr_zero(history.readers))].get();
  const DriverScope scope(context, Binding::When::if_foreign);
  if (!lane->open || lane->foreign) [[unlikely]]
    lane = &device->spare_lane();
  if (Ordering::conflicts(*lane, history, true)) ordering.resolve(*lane, history, true);
  raw::Result result = context.api.mem_free_async(address_, lane->stream);
  if (result == raw::Result::invalid_context) [[unlikely]] {
    const Binding binding(context);
    result = context.api.mem_free_async(address_, lane->stream);
  }
  context.check(result, context.api.mem_free_async.name);
  ordering.advance(*lane);
  address_ = 0;
}

AnyView allocate(const Stream& stream, Element element, const Shape& shape, CallSite site) {
  const GpuState& gpu = state_of(stream);
  AnyView view = allocate_view(stream, element, shape, site,
                               this_thread.capture == nullptr ? nullptr : Capture::on(*gpu.device));
  if (gpu.options.tracing.poison_memory) [[unlikely]]
    set_bytes(stream, view, std::byte{0xff});
  return view;
}

AnyView allocate_zeros(const Stream& stream, Element element, const Shape& shape, CallSite site) {
  AnyView view = allocate(stream, element, shape, site);
  set_bytes(stream, view, std::byte{0});
  return view;
}

AnyView allocate_lasting(const Stream& stream, Element element, const Shape& shape, CallSite site) {
  return allocate_view(stream, element, shape, site, nullptr);
}

}  // namespace detail

AnyView AnyView::uninitialized(const Stream& stream, DType type, const Shape& shape, CallSite site) {
  return detail::allocate(stream, detail::element_of_dtype(type), shape, site);
}

}  // namespace barecuda
