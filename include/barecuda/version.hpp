#pragma once

#include <barecuda/export.hpp>

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace barecuda {

/// barecuda's own version, such as "0.1.0".
BARECUDA_API std::string_view version() noexcept;

/// A CUDA level, PTX ISA or library version.
struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;
  friend constexpr auto operator<=>(const Version&, const Version&) = default;
};

/// "12.4", or "9.14.1" when there is a patch level.
BARECUDA_API std::string to_string(Version version);

struct ComputeCapability {
  int major = 0;
  int minor = 0;
  friend constexpr auto operator<=>(const ComputeCapability&, const ComputeCapability&) = default;
};

BARECUDA_API std::string to_string(ComputeCapability capability);

/// The driver's release, such as 580.178.04. Many releases share one CUDA level and differ in their JIT.
/// Where the system names none, as on JetPack 7 and in containers on WSL, it is the CUDA level followed by a
/// fingerprint of the driver's file, such as 13000.27182818.
class BARECUDA_API DriverRelease {
 public:
  /// The unknown release. Test `known()` before keying anything on a release.
  constexpr DriverRelease() = default;
  constexpr DriverRelease(int branch, int minor, int patch = 0) : parts_{branch, minor, patch} {}

  /// Reads "580.178.04", "573.24" or "unknown"; anything else gives no value.
  static std::optional<DriverRelease> parse(std::string_view text);

  [[nodiscard]] constexpr bool known() const noexcept { return parts_[0] != 0; }
  [[nodiscard]] constexpr const std::array<int, 3>& parts() const noexcept { return parts_; }
  friend constexpr auto operator<=>(const DriverRelease&, const DriverRelease&) = default;

 private:
  std::array<int, 3> parts_{};
};

/// NVIDIA's spelling, which `DriverRelease::parse` reads back.
BARECUDA_API std::string to_string(const DriverRelease& release);

}  // namespace barecuda
