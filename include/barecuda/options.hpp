// Settings for one run of a program: exact files, limits and aids to debugging.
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
  Library library{};             ///< The library to override. The profile must still allow it.
  std::filesystem::path path{};  ///< The file to open.
};

/// Aids to debugging. Each costs time when it is on. When all are off, they cost one predictable branch.
struct Tracing {
  bool wait_after_launch = false;  ///< Waits after each launch, so that a fault names its kernel.
  bool time_work = false;          ///< Keeps device times for `Trace::take`.
  bool allocations = false;        ///< Keeps sizes and call sites for `Trace::take`.
  bool poison_memory = false;      ///< New memory reads as NaN or -1.
};

/// Choices for one run. They can narrow what the `Profile` allows, never widen it.
struct BARECUDA_API Options {
  /// An exact driver file, or the simulator. If empty, it is searched for.
  std::filesystem::path driver_path{};
  std::vector<LibraryPath> library_paths{};  ///< Exact files for libraries, in place of the search.
  std::optional<Tier> tier_limit{};          ///< Leaves higher tiers unused.
  bool force_jit = false;                    ///< Runs PTX even where a cubin fits.
  bool sleeping_waits = false;  ///< Host waits sleep instead of spinning: later to wake, but no busy core.
  /// Allocates with `cuMemAlloc`, not from a pool. That starts sooner and keeps no spare memory, but each
  /// allocation is slow and freeing may wait for the GPU. For programs that allocate once.
  bool plain_memory = false;
  Tracing tracing{};  ///< Aids to debugging, which are all off by default.

  /// Reads the `BARECUDA_*` variables, which have no effect unless a program calls this. A bad value throws
  /// `invalid_argument`.
  static Options from_environment();
};

}  // namespace barecuda
