#pragma once

#include <barecuda/export.hpp>
#include <barecuda/library.hpp>
#include <barecuda/tier.hpp>

#include <filesystem>
#include <optional>
#include <vector>

namespace barecuda {

/// An exact file for a library. If it is bad, loading fails; no other copy is tried.
struct LibraryPath {
  Library library{};
  std::filesystem::path path{};
};

/// Aids to debugging. Each costs time when on and one predictable branch, in all, when off.
struct Tracing {
  bool wait_after_launch = false;  ///< So that a fault names its kernel.
  bool time_work = false;          ///< Keeps device times for `Trace::take`.
  bool allocations = false;        ///< Keeps sizes and call sites for `Trace::take`.
  bool poison_memory = false;      ///< New memory reads as NaN or -1.
};

/// Choices for one run. They can narrow what the `Profile` allows, never widen it.
struct BARECUDA_API Options {
  std::filesystem::path driver_path{};  ///< An exact driver file, or the simulator. Empty searches.
  std::vector<LibraryPath> library_paths{};
  std::optional<Tier> tier_limit{};  ///< Leaves higher tiers unused.
  bool force_jit = false;            ///< Runs PTX even where a cubin fits.
  bool sleeping_waits = false;  ///< Host waits sleep instead of spinning: later to wake, but no busy core.
  /// Allocates with `cuMemAlloc`, not from a pool. That starts sooner and keeps no spare memory, but each
  /// allocation is slow and freeing may wait for the GPU. For programs that allocate once.
  bool plain_memory = false;
  Tracing tracing{};

  /// Reads the `BARECUDA_*` variables, which nothing else does. A bad value throws `invalid_argument`.
  static Options from_environment();
};

}  // namespace barecuda
