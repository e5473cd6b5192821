#pragma once

#include <barecuda/call_site.hpp>
#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace barecuda {

/// What `Options::tracing` has collected on one `Gpu`. A replay counts as one piece of work.
struct BARECUDA_API Trace {
  struct Work {
    std::string name{};
    int stream = 0;       ///< Tells streams apart.
    double start_us = 0;  ///< Device time since the `Gpu` opened.
    double duration_us = 0;
  };
  struct Allocation {
    std::size_t bytes = 0;
    CallSite site{};
    bool live = false;  ///< When the trace was taken.
  };

  std::vector<Work> work{};
  std::vector<Allocation> allocations{};

  /// Waits for the traced work, and hands over everything since the last call.
  static Trace take(const Gpu& gpu);

  /// Calls, total and mean time by name, and then bytes by call site, largest first.
  [[nodiscard]] std::string table() const;
  /// The work as JSON in the Trace Event format, which Perfetto opens.
  [[nodiscard]] std::string timeline() const;
};

}  // namespace barecuda
