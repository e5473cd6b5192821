#pragma once

#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>

#include <string>

namespace barecuda {

/// What has decided a `Gpu`'s results so far: provider, device, driver, profile, libraries, images and plans.
struct BARECUDA_API Receipt {
  std::string json{};
  /// The SHA-256 of all that but names and paths. It is the same whatever the order of loading and planning.
  std::string fingerprint{};

  /// Neither waits nor enqueues.
  static Receipt of(const Gpu& gpu);
};

}  // namespace barecuda
