#include "core/memory/buffer.hpp"

#include "base/fail.hpp"
#include "base/overflow.hpp"
#include "core/graph/capture.hpp"
#include "core/order/gate.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda {
namespace detail {

std::size_t byte_size(Element element, const Shape& shape) {
  std::int64_t bytes = 0;
  if (multiply_overflows(static_cast<std::int64_t>(shape.size()), static_cast<std::int64_t>(element.bytes),
                         bytes)) {
    fail(ErrorKind::invalid_argument, "the size of shape ", shape, " at ", element.bytes,
         " bytes an element overflows 64 bits");
  }
  return static_cast<std::size_t>(bytes);
}

void set_bytes(const Stream& stream, const AnyView& view, unsigned char value) {
  if (view.empty()) return;
  const Context& context = state_of(stream).context;
  const std::size_t bytes = view.size() * view.element_bytes();
  pass_gate(stream, {writes(view)}, {Work::Kind::fill, "fill", bytes}, [&](NativeStream native) {
    context.call(context.api.memset_d8_async, address_of(view.data()), value, bytes, native);
  });
}

namespace {

AnyView allocate_view(const Stream& stream, Element element, const Shape& shape, CallSite site,
                      Capture* capture) {
  const std::size_t bytes = byte_size(element, shape);
  if (bytes == 0) return Internals::view(nullptr, nullptr, element, shape);
  auto buffer =
      capture != nullptr ? capture->allocate(stream, bytes, site) : Buffer::allocate(stream, bytes, site);
  void* data = buffer->data();
  return Internals::view(std::move(buffer), data, element, shape);
}

[[noreturn]] void refuse_allocation(const Stream& stream, std::size_t bytes) {
  const GpuState& gpu = state_of(stream);
  const raw::Driver& api = gpu.context.api;
  const MemoryInfo memory = stream.gpu().memory();
  gpu.context.raise(raw::Result::out_of_memory,
                    gpu.pool() != nullptr ? api.mem_alloc_from_pool_async.name : api.mem_alloc.name,
                    cat("requested ", bytes_text(bytes), " with ", bytes_text(memory.free_bytes),
                        " free and ", bytes_text(memory.pooled_bytes), " pooled"));
}

/// Takes an allocation that the driver has refused back out of the gate, where it must not count.
struct NoMemory {};

}  // namespace

std::shared_ptr<Buffer> Buffer::allocate(const Stream& stream, std::size_t bytes, CallSite site) {
  GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  require_unguarded("an allocation");
  // The pool would first grow to fill the GPU, and then all work would be waited for, both in vain.
  if (bytes > gpu.context.info.memory_bytes) refuse_allocation(stream, bytes);
  gpu.device->releases.collect_some();
  auto buffer = std::make_shared<Buffer>(gpu.device);
  if (!buffer->acquire(stream, bytes)) [[unlikely]] {
    gpu.device->trim();
    if (!buffer->acquire(stream, bytes)) refuse_allocation(stream, bytes);
  }
  if (gpu.tracer) [[unlikely]]
    gpu.tracer->note_allocation(buffer, bytes, site);
  return buffer;
}

bool Buffer::acquire(const Stream& stream, std::size_t bytes) {
  const raw::Pool pool = state_of(stream).pool();
  pooled_ = pool != nullptr;
  const auto take = [&](const auto& function, auto... arguments) {
    raw::Address address = 0;
    const raw::Result result = context.attempt(function, &address, bytes, arguments...);
    if (result == raw::Result::out_of_memory) throw NoMemory();
    context.check(result, function.name);
    address_ = address;
    bytes_ = bytes;
    device->count_allocated(bytes);
  };
  const Work work{Work::Kind::allocation, "an allocation", bytes};
  try {
    if (pooled_) [[likely]] {
      // The memory is the stream's only from this point in it, so other streams follow as they would a write.
      pass_gate_unrecorded(stream, {writes(*this)}, work, [&](NativeStream native) {
        take(context.api.mem_alloc_from_pool_async, pool, native);
      });
    } else {
      const DriverScope scope(context);
      take(context.api.mem_alloc);
      device->ordering.count(work);
    }
  } catch (const NoMemory&) {
    // A pool takes all the free memory before it gives up, and would keep that from other processes.
    device->allocator.trim_pool();
    return false;
  }
  return true;
}

void Buffer::free_on(NativeStream native) {
  const DriverScope scope(context, Binding::When::if_foreign);
  raw::Result result = context.api.mem_free_async(address_, native);
  if (result == raw::Result::invalid_context) [[unlikely]] {
    const Binding binding(context);
    result = context.api.mem_free_async(address_, native);
  }
  context.check(result, context.api.mem_free_async.name);
  address_ = 0;
}

Buffer::~Buffer() {
  if (address_ == 0 || !driver_is_reachable()) return;
  device->count_freed(bytes_);
  if (pooled_ && context.faulted()) return;
  // On a stream that is behind all its uses, the free waits for nothing and that stream can reuse the memory
  // at once. Making a stream wait instead would hold up work that has nothing to do with this buffer.
  if (pooled_ && !this_thread.in_callback)
    or_log([&] { device->ordering.submit_behind(history, [&](NativeStream native) { free_on(native); }); });
  if (address_ != 0)
    on_release([&owner = context, address = address_] { owner.release(owner.api.mem_free, address); });
}

AnyView allocate(const Stream& stream, Element element, const Shape& shape, CallSite site) {
  const GpuState& gpu = state_of(stream);
  AnyView view = allocate_view(stream, element, shape, site, Capture::on(*gpu.device));
  if (gpu.options.tracing.poison_memory) [[unlikely]]
    set_bytes(stream, view, 0xff);
  return view;
}

AnyView allocate_zeros(const Stream& stream, Element element, const Shape& shape, CallSite site) {
  AnyView view = allocate(stream, element, shape, site);
  set_bytes(stream, view, 0);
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
