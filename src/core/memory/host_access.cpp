#include <barecuda/detail/host_visible.hpp>

#include "core/device/internals.hpp"
#include "core/memory/host_visible.hpp"

namespace barecuda::detail {
namespace {

/// Null for an empty tensor. Throws for one that was moved from.
const HostVisible* host_side_of(const AnyView& tensor) {
  return static_cast<const HostVisible*>(resource_of(reads(tensor)));
}

}  // namespace

void* host_access(const AnyView& tensor, bool write) {
  const HostVisible* memory = host_side_of(tensor);
  return memory != nullptr ? memory->access(write) : nullptr;
}

bool host_may_read(const AnyView& tensor) {
  const HostVisible* memory = host_side_of(tensor);
  return memory == nullptr || memory->idle(false);
}

}  // namespace barecuda::detail
