// A record of everything that decides a program's results, for comparing two runs.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>

#include <string>

namespace barecuda {

/// What has decided a `Gpu`'s results so far: provider, device, driver, profile, libraries, images and plans.
struct BARECUDA_API Receipt {
  std::string json{};  ///< The whole record, as a JSON document.
  /// The SHA-256 of the record without its names and paths. It is the same whatever the order of loading and
  /// planning.
  std::string fingerprint{};

  /// Takes the receipt as of now. It neither waits nor enqueues.
  static Receipt of(const Gpu& gpu);
};

}  // namespace barecuda
