// The versions of barecuda, CUDA, a GPU's architecture and the driver.
#pragma once

#include <barecuda/export.hpp>

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace barecuda {

/// barecuda's own version, as "MAJOR.MINOR.PATCH".
BARECUDA_API std::string_view version() noexcept;

/// A CUDA level, PTX ISA or library version. Versions compare by `major`, then `minor`, then `patch`.
struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;
  friend constexpr auto operator<=>(const Version&, const Version&) = default;
};

/// "12.4", or "9.14.1" when there is a patch level.
BARECUDA_API std::string to_string(Version version);

/// A GPU's architecture: `major` is 8 and `minor` is 6 for sm_86. Later ones compare greater.
struct ComputeCapability {
  int major = 0;
  int minor = 0;
  friend constexpr auto operator<=>(const ComputeCapability&, const ComputeCapability&) = default;
};

/// The dotted form, such as "8.6".
BARECUDA_API std::string to_string(ComputeCapability capability);

/// The driver's release, such as 580.178.04. Many releases share one CUDA level and differ in their JIT.
/// Where the system names none, as on JetPack 7 and in containers on WSL, it is the CUDA level followed by a
/// fingerprint of the driver's file, such as 13000.27182818.
class BARECUDA_API DriverRelease {
 public:
  /// The unknown release. Test `known()` before keying anything on a release.
  constexpr DriverRelease() = default;
  /// A release from its numbers: 580.178.04 is `{580, 178, 4}`.
  constexpr DriverRelease(int branch, int minor, int patch = 0) : parts_{branch, minor, patch} {}

  /// Reads "580.178.04", "573.24" or "unknown"; anything else gives no value.
  static std::optional<DriverRelease> parse(std::string_view text);

  /// False for the release that the default constructor makes.
  [[nodiscard]] constexpr bool known() const noexcept { return parts_[0] != 0; }
  /// The branch, the minor number and the patch level.
  [[nodiscard]] constexpr const std::array<int, 3>& parts() const noexcept { return parts_; }
  friend constexpr auto operator<=>(const DriverRelease&, const DriverRelease&) = default;

 private:
  std::array<int, 3> parts_{};
};

/// NVIDIA's spelling, which `DriverRelease::parse` reads back.
BARECUDA_API std::string to_string(const DriverRelease& release);

}  // namespace barecuda
