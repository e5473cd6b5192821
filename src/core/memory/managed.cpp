#include <barecuda/managed_tensor.hpp>

#include "base/fail.hpp"
#include "core/memory/buffer.hpp"
#include "core/memory/host_visible.hpp"
#include "core/order/gate.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda::detail {
namespace {

class ManagedBlock final : public HostVisible {
 public:
  ManagedBlock(const GpuState& gpu, std::size_t bytes) : HostVisible(gpu), bytes_(bytes) {
    const DriverScope scope(context);
    if (context.attribute(raw::DeviceAttribute::managed_memory) == 0)
      fail(ErrorKind::unsupported, context.info.name, " has no managed memory; use a DeviceTensor, and copy");
    needs_idle_device_ = context.attribute(raw::DeviceAttribute::concurrent_managed_access) == 0;
    raw::Address address = 0;
    const raw::Result result =
        context.attempt(context.api.mem_alloc_managed, &address, bytes, raw::attach_global);
    if (result != raw::Result::success)
      context.raise(result, context.api.mem_alloc_managed.name, cat("requested ", bytes_text(bytes)));
    data_ = reinterpret_cast<std::byte*>(address);
    device->count_allocated(bytes);
    on_release([&owner = context, address] { owner.release(owner.api.mem_free, address); });
  }
  ~ManagedBlock() override { device->count_freed(bytes_); }

  [[nodiscard]] bool migrates() const noexcept { return !needs_idle_device_; }

 private:
  std::size_t bytes_;
};

}  // namespace

AnyView allocate_managed(const Stream& stream, Element element, const Shape& shape, CallSite site) {
  const std::size_t bytes = byte_size(element, shape);
  if (bytes == 0) return Internals::view(nullptr, nullptr, element, shape);
  const GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  require_unguarded("an allocation");
  gpu.device->releases.collect_some();
  const auto block = std::make_shared<ManagedBlock>(gpu, bytes);
  gpu.device->ordering.count({Work::Kind::allocation, "an allocation", bytes});
  if (gpu.tracer) gpu.tracer->note_allocation(block, bytes, site);
  AnyView view = Internals::view(block, block->data(), element, shape);
  if (gpu.options.tracing.poison_memory) set_bytes(stream, view, 0xff);
  return view;
}

void prefetch_managed(const Stream& stream, const AnyView& tensor, bool to_host) {
  const Context& context = state_of(stream).context;
  refuse_in_capture(*state_of(stream).device, "a prefetch", "enqueue it before the replay");
  const Use use = reads(tensor);
  if (resource_of(use) == nullptr || !static_cast<const ManagedBlock*>(resource_of(use))->migrates()) return;
  const raw::Location place =
      to_host ? raw::Location{raw::location_host} : raw::Location{.id = context.info.ordinal};
  pass_gate(stream, {use}, {.label = "a prefetch"}, [&](NativeStream native) {
    const Binding binding(context);
    context.call(context.api.mem_prefetch_async, address_of(tensor.data()),
                 tensor.size() * tensor.element_bytes(), place, 0, native);
  });
}

}  // namespace barecuda::detail
