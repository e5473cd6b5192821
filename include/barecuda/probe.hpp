#pragma once

#include <barecuda/device_info.hpp>
#include <barecuda/error.hpp>
#include <barecuda/options.hpp>

#include <optional>
#include <vector>

namespace barecuda {

/// What opening a GPU would find, as data.
struct Diagnosis {
  std::optional<Error> error{};  ///< Why no GPU is usable: what `open` would throw.
  std::optional<DriverInfo> driver{};
  std::vector<DeviceInfo> devices{};  ///< Every visible GPU.
  std::vector<int> usable{};          ///< The ordinals that `open` accepts.

  explicit operator bool() const noexcept { return !usable.empty(); }
};

/// Starts the driver, if there is one, and lists the GPUs. It creates no context and never throws.
BARECUDA_API Diagnosis probe(const Options& options = {}) noexcept;

}  // namespace barecuda
