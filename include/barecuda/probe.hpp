// Finding out whether there is a usable GPU, without opening one.
#pragma once

#include <barecuda/device_info.hpp>
#include <barecuda/error.hpp>
#include <barecuda/options.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace barecuda {

/// What opening a GPU would find, as data.
struct Diagnosis {
  std::optional<Error> error{};        ///< Why no GPU is usable: what `open` would throw.
  std::optional<DriverInfo> driver{};  ///< The driver, if one could be started.
  std::vector<DeviceInfo> devices{};   ///< Every visible GPU.
  std::vector<int> usable{};           ///< The ordinals that `open` accepts.

  /// Whether at least one GPU can be opened.
  explicit operator bool() const noexcept { return !usable.empty(); }
};

/// Starts the driver, if there is one, and lists the GPUs. It creates no context and never throws.
BARECUDA_API Diagnosis probe(const Options& options = {}) noexcept;

/// The ordinal, for `open`, of the GPU with this UUID or PCI address. The start of a UUID is enough, if only
/// one GPU has it. Throws `no_device`, listing the GPUs that there are, or else what `probe()` reports.
BARECUDA_API int find_gpu(std::string_view id, const Options& options = {});

}  // namespace barecuda
