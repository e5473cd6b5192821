#pragma once

#include <cstddef>

#include "core/device/gpu_state.hpp"
#include "core/order/resource.hpp"

namespace barecuda::detail {

/// Memory that the host addresses too, once the device's work on it has finished.
class HostVisible : public Resource {
 public:
  explicit HostVisible(const GpuState& gpu) noexcept;

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  /// Whether the host could read it, or if `write` overwrite it, without waiting.
  [[nodiscard]] bool idle(bool write) const;
  void wait(bool write) const;
  /// Waits on the application's behalf: the wait is counted, and refused where waiting is barred.
  [[nodiscard]] std::byte* access(bool write) const;

 protected:
  std::byte* data_ = nullptr;
  /// The host may touch it only while the GPU runs nothing at all.
  bool needs_idle_device_ = false;

 private:
  Waiting waiting_;
};

}  // namespace barecuda::detail
