#include <barecuda/growing_tensor.hpp>

#include "base/fail.hpp"
#include "core/memory/buffer.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {
namespace {

/// Reserved addresses, of which a prefix has memory behind it.
class AddressRange final : public Resource {
 public:
  AddressRange(const GpuState& gpu, std::size_t bytes) : Resource(gpu.device) {
    const DriverScope scope(context);
    if (context.attribute(raw::DeviceAttribute::virtual_memory_management_supported) == 0) {
      fail(ErrorKind::unsupported, context.info.name,
           " has no virtual memory management; allocate a DeviceTensor of the whole capacity");
    }
    context.call(context.api.mem_get_allocation_granularity, &page_bytes_, &properties_,
                 raw::granularity_minimum);
    // The release is set up first, so that nothing can fail between reserving and owning.
    on_release([&owner = context, held = held_] {
      if (held->mapped != 0) owner.release(owner.api.mem_unmap, held->start, held->mapped);
      if (held->reserved != 0) owner.release(owner.api.mem_address_free, held->start, held->reserved);
    });
    const std::size_t reserved = whole_pages(bytes);
    context.check(context.attempt(context.api.mem_address_reserve, &held_->start, reserved, 0, 0, 0),
                  context.api.mem_address_reserve.name,
                  cat("reserving ", bytes_text(reserved), " of addresses"));
    held_->reserved = reserved;
  }
  ~AddressRange() override { device->count_freed(held_->mapped); }

  [[nodiscard]] void* data() const noexcept { return reinterpret_cast<void*>(held_->start); }

  /// Puts memory behind at least this many bytes.
  void back(const Stream& stream, std::size_t bytes) {
    if (bytes <= held_->mapped) return;
    const std::size_t more = whole_pages(bytes) - held_->mapped;
    std::vector<raw::AccessDescriptor> access = device->allocator.peer_access();
    access.push_back({properties_.location});
    const raw::PhysicalMemory memory = create(stream, more);

    const DriverScope scope(context);
    const raw::Driver& api = context.api;
    const raw::Address end = held_->start + held_->mapped;
    const raw::Result mapped = context.attempt(api.mem_map, end, more, 0, memory, 0);
    context.release(api.mem_release, memory);  // A mapping keeps its memory.
    context.check(mapped, api.mem_map.name);
    const raw::Result opened = context.attempt(api.mem_set_access, end, more, access.data(), access.size());
    if (opened != raw::Result::success) context.release(api.mem_unmap, end, more);
    context.check(opened, api.mem_set_access.name);
    held_->mapped += more;
    device->count_allocated(more);
    device->ordering.count({Work::Kind::allocation, "an allocation", more});
  }

 private:
  struct Held {
    raw::Address start = 0;
    std::size_t reserved = 0;
    std::size_t mapped = 0;
  };

  [[nodiscard]] std::size_t whole_pages(std::size_t bytes) const noexcept {
    return (bytes + page_bytes_ - 1) / page_bytes_ * page_bytes_;
  }

  /// When memory is short it trims the pool and tries once more.
  raw::PhysicalMemory create(const Stream& stream, std::size_t bytes) {
    raw::PhysicalMemory memory = 0;
    const auto attempt = [&] {
      const DriverScope scope(context);
      return context.attempt(context.api.mem_create, &memory, bytes, &properties_, 0);
    };
    raw::Result result = bytes > context.info.memory_bytes ? raw::Result::out_of_memory : attempt();
    if (result == raw::Result::out_of_memory && bytes <= context.info.memory_bytes) {
      device->trim();
      result = attempt();
    }
    if (result == raw::Result::out_of_memory) {
      context.raise(result, context.api.mem_create.name,
                    cat("requested ", bytes_text(bytes), " more with ",
                        bytes_text(stream.gpu().memory().free_bytes), " free"));
    }
    context.check(result, context.api.mem_create.name);
    return memory;
  }

  const raw::AllocationProperties properties_{.location = {.id = context.info.ordinal}};
  const std::shared_ptr<Held> held_ = std::make_shared<Held>();
  std::size_t page_bytes_ = 0;
};

}  // namespace

AnyView reserve_addresses(const Stream& stream, Element element, const Shape& capacity) {
  if (capacity.rank() == 0)
    fail(ErrorKind::invalid_argument, "a growing tensor needs an axis to grow along; give its capacity one");
  const std::size_t bytes = byte_size(element, capacity);
  if (bytes == 0) return Internals::view(nullptr, nullptr, element, capacity);
  const GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  require_unguarded("an allocation");
  const auto range = std::make_shared<AddressRange>(gpu, bytes);
  return Internals::view(range, range->data(), element, capacity);
}

void grow_rows(const Stream& stream, const AnyView& reserved, std::int64_t from, Extent to) {
  if (to.value() > reserved.shape()[0]) {
    fail(ErrorKind::invalid_argument, "a tensor with the capacity ", reserved.shape(), " cannot grow to ", to,
         " rows; reserve more, which costs no memory");
  }
  auto* range = static_cast<AddressRange*>(resource_of(writes(reserved)));
  if (range == nullptr) return;
  range->context.require_usable();
  refuse_in_capture(*range->device, "growing a tensor", "grow it between replays");
  require_unguarded("growing a tensor");
  range->device->releases.collect_some();
  range->back(stream, reserved.slice(0, 0, to).size() * reserved.element_bytes());
  set_bytes(stream, reserved.slice(0, from, to), 0);
}

}  // namespace barecuda::detail
