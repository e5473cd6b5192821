// Where the device's time and memory go, as a table or a timeline.
#pragma once

#include <barecuda/call_site.hpp>
#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/trace_range.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace barecuda {

namespace detail {
class ActivityLog;
}

/// What `Options::tracing` or a `CuptiSession` has collected on one `Gpu`.
struct BARECUDA_API Trace {
  /// One kernel, copy, fill, library call or replay.
  struct Work {
    std::string name{};       ///< The kernel's name, or the label of other work.
    int stream = 0;           ///< Tells streams apart.
    double start_us = 0;      ///< Device time since the `Gpu` opened, or since the `CuptiSession` began.
    double duration_us = 0;   ///< Device time from its start to its end.
    std::string range{};      ///< The `TraceRange`s around it, as in "decoder/layer 3".
    std::string operation{};  ///< The operation that it is part of, such as "linear" or "matmul".
    std::string shape{};      ///< That operation's operands.
    /// Shared by the nodes that ran in one go: a replay, or one pass of a conditional node's body. Such
    /// a node, or a wait for the host, cuts a replay in two. It is 0 for work outside a graph.
    std::uint64_t pass = 0;
  };
  /// One allocation of device memory.
  struct Allocation {
    std::size_t bytes = 0;  ///< Its size.
    CallSite site{};        ///< The line of the program that asked for it.
    bool live = false;      ///< Whether it was still allocated when the trace was taken.
  };

  std::vector<Work> work{};               ///< It needs `Tracing::time_work`, or a `CuptiSession`.
  std::vector<Allocation> allocations{};  ///< It needs `Tracing::allocations`.
  std::vector<std::string> notes{};       ///< What makes these times inexact or incomplete.

  /// Waits for the work that `Options::tracing` has traced, and hands over everything since the last call.
  /// A replay counts as one piece of work.
  static Trace take(const Gpu& gpu);

  /// For each of `work`, its share of the device's time, in microseconds. Durations overlap under dependent
  /// launch, but these add up: each moment goes to the piece that will end first of those that are running,
  /// and a gap inside a pass goes to the piece that ends next.
  [[nodiscard]] std::vector<double> charged_us() const;

  /// A report in text: time by range; time by operation, shape and name; bytes by call site; and the notes.
  [[nodiscard]] std::string table() const;
  /// The work as JSON in the Trace Event format, which Perfetto opens.
  [[nodiscard]] std::string timeline() const;
};

/// While it lives, CUPTI times each kernel, copy and fill on the device, inside graph replays and loops too.
/// Begin it before capturing the graphs of interest. A device has one session at a time.
class BARECUDA_API CuptiSession {
 public:
  /// Loads `Library::cupti`, which the profile must allow. Throws `library` if another profiler has CUPTI.
  [[nodiscard]] explicit CuptiSession(const Gpu& gpu);
  CuptiSession(const CuptiSession&) = delete;
  CuptiSession& operator=(const CuptiSession&) = delete;
  ~CuptiSession();

  /// Waits for barecuda's work on the device, and hands over what has run since the last call.
  Trace take() const;  // NOLINT(modernize-use-nodiscard)

 private:
  Gpu gpu_;
  std::unique_ptr<detail::ActivityLog> log_;
};

/// From now on, every `TraceRange` and operation in the process is also an NVTX range, which Nsight Systems
/// and Nsight Compute show. Loads `Library::nvtx`, which the profile must allow.
BARECUDA_API void enable_nvtx(const Gpu& gpu);

}  // namespace barecuda
