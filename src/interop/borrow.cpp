#include <barecuda/borrow.hpp>

#include <array>

#include "base/fail.hpp"
#include "base/overflow.hpp"
#include "core/core.hpp"

namespace barecuda {

using namespace detail;

namespace {

/// Elements from the first to the last.
std::int64_t foreign_span(const ForeignMemory& memory, std::int64_t element_bytes) {
  const Shape& shape = memory.shape;
  if (!memory.strides.empty() && memory.strides.size() != shape.rank()) {
    fail(ErrorKind::invalid_argument, "borrowed memory of shape ", shape, " has ", memory.strides.size(),
         " strides; give one an axis, or none");
  }
  auto span = static_cast<std::int64_t>(memory.strides.empty() || shape.size() == 0 ? shape.size() : 1);
  bool overflows = false;
  for (std::size_t axis = 0; axis < memory.strides.size() && shape.size() != 0; ++axis) {
    if (memory.strides[axis] < 0) {
      fail(ErrorKind::unsupported, "borrowed memory has the negative stride ", memory.strides[axis],
           " on axis ", axis, "; have its owner make a contiguous copy");
    }
    std::int64_t reach = 0;
    overflows = overflows || multiply_overflows(memory.strides[axis], shape[axis] - 1, reach) ||
                add_overflows(span, reach, span);
  }
  if (std::int64_t bytes = 0; overflows || multiply_overflows(span, element_bytes, bytes)) {
    fail(ErrorKind::invalid_argument, "borrowed memory of shape ", shape, " and strides [",
         join(memory.strides), "] is larger than any address space; strides count elements, not bytes");
  }
  return span;
}

void require_on_device(const Context& context, raw::Address address, std::string_view which) {
  auto type = raw::MemoryType{};
  int ordinal = -1;
  int managed = 0;
  std::array attributes{raw::PointerAttribute::memory_type, raw::PointerAttribute::device_ordinal,
                        raw::PointerAttribute::is_managed};
  std::array<void*, 3> values{&type, &ordinal, &managed};
  const DriverScope scope(context);
  context.call(context.api.pointer_get_attributes, 3, attributes.data(), values.data(), address);
  if (managed != 0) return;
  if (type != raw::MemoryType::device) {
    fail(ErrorKind::invalid_argument, "the ", which,
         " byte of the borrowed memory is not device memory; check the ",
         "pointer, shape and strides, and upload host data instead");
  }
  if (ordinal != context.info.ordinal) {
    fail(ErrorKind::invalid_argument, "the borrowed memory is on GPU ", ordinal, ", not GPU ",
         context.info.ordinal, "; open that one");
  }
}

}  // namespace

AnyView borrow(const Stream& stream, ForeignMemory memory) {
  const GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  const Element element = element_of_dtype(memory.dtype);
  const std::int64_t span = foreign_span(memory, element.bytes);
  if (span != 0) {
    const raw::Address start = address_of(memory.data);
    if (start % element.bytes != 0) {
      fail(ErrorKind::invalid_argument, "the borrowed pointer is not aligned to its ", memory.dtype,
           " elements; have its owner make a copy");
    }
    // Only the ends are asked about: a framework may map one tensor from several allocations.
    require_on_device(gpu.context, start, "first");
    require_on_device(gpu.context, start + static_cast<raw::Address>(span * element.bytes) - 1, "last");
  }

  const auto resource = std::make_shared<Resource>(gpu.device);
  AnyView view = Internals::view(resource, memory.data, element, {span});
  view = memory.strides.empty() ? view.reshape(memory.shape) : view.restride(memory.shape, memory.strides);
  // The owner's pending work counts as a write, which other streams then wait for.
  note_foreign_use(stream, writes(*resource), "a borrow");
  if (memory.release) resource->on_release(std::move(memory.release));
  return memory.read_only ? view.read_only() : view;
}

}  // namespace barecuda
