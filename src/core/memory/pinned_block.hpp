#pragma once

#include <cstddef>

#include "core/device/gpu_state.hpp"
#include "core/order/resource.hpp"

namespace barecuda::detail {

/// Page-locked host memory from the device's cache. The gate orders the copies that touch it.
class PinnedBlock final : public Resource {
 public:
  PinnedBlock(const GpuState& gpu, std::size_t bytes);

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  /// Whether the host could read it, or if `write` overwrite it, without waiting.
  [[nodiscard]] bool idle(bool write) const;
  void wait(bool write) const;

 private:
  std::byte* data_ = nullptr;
  Waiting waiting_;
};

}  // namespace barecuda::detail
