#pragma once

#include <barecuda/raw/cupti.hpp>
#include <barecuda/trace.hpp>

#include <set>
#include <unordered_map>

#include "base/labels.hpp"

namespace barecuda::detail {

/// What CUPTI has reported about one context, and how that becomes a `Trace`. It calls nothing and does no
/// locking.
///
/// A record of device work names the driver call that enqueued it, by a correlation ID, and if it is part of
/// a replay, its graph node. Both are announced on the thread that makes them, where the labels are known.
/// The nodes of a conditional body name no call, and so belong to the latest replay of their graph.
class ActivityLog {
 public:
  struct Activity {
    std::string name{};
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::uint32_t stream = 0;
    std::uint32_t correlation = 0;
    std::uint64_t node = 0;  ///< 0 outside a graph.
    std::uint32_t graph = 0;
  };

  explicit ActivityLog(std::uint64_t origin_ns) noexcept : origin_ns_(origin_ns) {}

  void note_call(std::uint32_t correlation, Labels labels);
  /// When the call that launched a replay came back.
  void note_return(std::uint32_t correlation, std::uint64_t time_ns) {
    calls_[correlation].returned_ns = time_ns;
  }
  /// `owner` tells a graph from the bodies of its conditional nodes.
  void note_node(std::uint64_t node, raw::Graph owner, Labels labels);
  /// A node of an executable graph stands for that node of a captured one.
  void note_copy(std::uint64_t node, std::uint64_t original);
  void note_activity(Activity activity);
  void note_lost(std::size_t records) noexcept { lost_ += records; }

  Trace take();

 private:
  struct Node {
    const Labels* labels = nullptr;
    raw::Graph owner = nullptr;
  };
  struct Call {
    const Labels* labels = nullptr;
    std::uint64_t returned_ns = 0;
  };
  class Passes;
  using Calls = std::unordered_map<std::uint32_t, Call>;
  [[nodiscard]] Call call_of(std::uint32_t correlation) const;
  [[nodiscard]] Labels labels_of_call(std::uint32_t correlation) const;

  std::uint64_t origin_ns_;
  std::set<Labels> labels_;
  Calls calls_;
  Calls older_calls_;  ///< From before the last `take`, when another thread's work may have been running.
  std::unordered_map<std::uint64_t, Node> nodes_;
  std::vector<Activity> activities_;
  std::size_t lost_ = 0;
};

}  // namespace barecuda::detail
