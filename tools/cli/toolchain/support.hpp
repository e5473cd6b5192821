#pragma once

#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>
#include <optional>
#include <span>

#include "cli/toolchain/binary.hpp"

namespace barecuda::toolchain {

struct Generation {
  ComputeCapability capability{};
  std::string_view name{};
  Version first_driver{};
};

/// The GPUs that barecuda supports, and last one that does not exist yet.
std::span<const Generation> generations() noexcept;

/// How a program's kernels would run on one GPU.
struct Support {
  std::optional<Error> refusal{};
  std::vector<std::string> jit_areas{};
  /// The built-in math modes that this GPU lacks. A program holds every mode, whichever it uses.
  std::vector<std::string> missing_modes{};

  /// "cubin", "jit" or "unsupported".
  [[nodiscard]] std::string_view verdict() const noexcept;
};

/// What the library's own selection makes of every area.
Support support_for(std::span<const FoundArea> areas, ComputeCapability gpu, Version driver,
                    const Profile& profile, const Options& options = {});

/// The oldest driver with which it runs there at all; no value if there is none.
std::optional<Version> oldest_driver_for(std::span<const FoundArea> areas, const Generation& generation,
                                         const Profile& profile);

}  // namespace barecuda::toolchain
