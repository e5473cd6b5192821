#pragma once

#include <cstddef>

#include "core/memory/host_visible.hpp"

namespace barecuda::detail {

/// Page-locked host memory from the device's cache. The gate orders the copies that touch it.
class PinnedBlock final : public HostVisible {
 public:
  PinnedBlock(const GpuState& gpu, std::size_t bytes);
};

}  // namespace barecuda::detail
