#include "core/trace/activity_log.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/os/demangle.hpp"
#include "base/text.hpp"

namespace barecuda::detail {
namespace {

/// A node's ranges go inside those of its replay, unless it was captured inside them too.
std::string nested_range(const std::string& replay, const std::string& node) {
  if (replay.empty() || (node + '/').starts_with(replay + '/')) return node;
  return node.empty() ? replay : cat(replay, '/', node);
}

}  // namespace

/// Cuts each graph's work, given in the order of its start, into passes.
class ActivityLog::Passes {
 public:
  struct Pass {
    std::uint64_t number = 0;
    std::uint32_t correlation = 0;  ///< The replay's.
    raw::Graph owner = nullptr;
    std::uint64_t end_ns = 0;  ///< The latest so far.
    /// What has run in the present pass of each body, which an inner body interrupts.
    std::unordered_map<raw::Graph, std::unordered_set<std::uint64_t>> nodes{};
  };

  const Pass& of(const Activity& activity, raw::Graph owner, std::uint64_t launched_ns) {
    Pass& pass = latest_[activity.graph];
    if (pass.number == 0 || (activity.correlation != 0 && activity.correlation != pass.correlation))
      pass = {++count_, activity.correlation, owner};
    auto& nodes = pass.nodes[owner];
    const bool repeats = nodes.contains(activity.node);
    if (repeats) nodes.clear();
    nodes.insert(activity.node);
    // Under CUPTI a launch is so slow that a graph's first nodes run before the host has submitted the rest.
    const bool starved = pass.end_ns < launched_ns && activity.start_ns > pass.end_ns + longest_gap_ns;
    if (std::exchange(pass.owner, owner) != owner || repeats || starved) pass.number = ++count_;
    pass.end_ns = std::max(pass.end_ns, activity.end_ns);
    return pass;
  }

 private:
  static constexpr std::uint64_t longest_gap_ns = 10000;  ///< Between nodes that have been submitted.
  std::unordered_map<std::uint32_t, Pass> latest_;
  std::uint64_t count_ = 0;
};

void ActivityLog::note_call(std::uint32_t correlation, Labels labels) {
  calls_[correlation].labels = &*labels_.insert(std::move(labels)).first;
}

void ActivityLog::note_node(std::uint64_t node, raw::Graph owner, Labels labels) {
  nodes_[node] = {&*labels_.insert(std::move(labels)).first, owner};
}

void ActivityLog::note_copy(std::uint64_t node, std::uint64_t original) {
  const Node known = nodes_[original];
  nodes_[node] = known;
}

void ActivityLog::note_activity(Activity activity) {
  if (activity.start_ns == 0 || activity.end_ns < activity.start_ns) return note_lost(1);
  activities_.push_back(std::move(activity));
}

ActivityLog::Call ActivityLog::call_of(std::uint32_t correlation) const {
  for (const Calls* calls : {&calls_, &older_calls_}) {
    if (const auto found = calls->find(correlation); found != calls->end()) return found->second;
  }
  return {};
}

Labels ActivityLog::labels_of_call(std::uint32_t correlation) const {
  const Labels* labels = call_of(correlation).labels;
  return labels != nullptr ? *labels : Labels();
}

Trace ActivityLog::take() {
  std::ranges::sort(activities_, {},
                    [](const Activity& each) { return std::pair(each.start_ns, each.end_ns); });
  std::unordered_map<std::string, std::string> names;
  Passes passes;
  std::size_t unknown_nodes = 0;
  bool has_bodies = false;
  Trace trace;
  for (const Activity& activity : activities_) {
    const auto [name, is_new] = names.try_emplace(activity.name);
    if (is_new) name->second = os::demangle(activity.name);
    Labels labels;
    std::uint64_t pass_number = 0;
    if (activity.node == 0) {
      labels = labels_of_call(activity.correlation);
    } else {
      const Node& node = nodes_[activity.node];
      const Passes::Pass& pass = passes.of(activity, node.owner, call_of(activity.correlation).returned_ns);
      pass_number = pass.number;
      if (node.labels != nullptr) labels = *node.labels;
      labels.range = nested_range(labels_of_call(pass.correlation).range, labels.range);
      unknown_nodes += node.labels == nullptr ? 1 : 0;
      has_bodies = has_bodies || activity.correlation == 0;
    }
    trace.work.push_back(
        {name->second, static_cast<int>(activity.stream),
         1e-3 * static_cast<double>(static_cast<std::int64_t>(activity.start_ns - origin_ns_)),
         1e-3 * static_cast<double>(activity.end_ns - activity.start_ns), std::move(labels.range),
         std::move(labels.operation), std::move(labels.shape), pass_number});
  }
  if (has_bodies) {
    trace.notes.emplace_back(
        "In the body of a run_if or run_while, CUPTI slows each kernel by a fraction of a microsecond. The "
        "time "
        "to enter, repeat and leave a body is charged to nothing, since CUPTI does its own work there.");
  }
  if (unknown_nodes != 0) {
    trace.notes.push_back(
        cat(unknown_nodes,
            " pieces are from graphs that were captured before the session began. They have no "
            "labels, and a loop in such a graph shows only one of its passes."));
  }
  if (lost_ != 0)
    trace.notes.push_back(
        cat(lost_, " pieces are missing: they were still running, or CUPTI had no room for them."));
  activities_.clear();
  older_calls_ = std::exchange(calls_, {});
  lost_ = 0;
  return trace;
}

}  // namespace barecuda::detail
