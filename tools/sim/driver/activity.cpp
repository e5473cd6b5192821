// Tells an `Observer` what the real driver tells CUPTI, with the same gaps.

#include <chrono>

#include "sim/driver/machine.hpp"

namespace barecuda::sim {
namespace {

/// `lock()` guards it.
struct Observation {
  Observer* observer = nullptr;
  std::uint32_t calls = 0;
  std::uint64_t nodes = 0;
  std::uint32_t executables = 0;
} observation;

/// The replay that this thread is running.
struct RunningReplay {
  std::uint32_t stream = 0;
  std::uint32_t correlation = 0;
};
constinit thread_local RunningReplay running_replay;

/// Announces a call that enqueues work on the stream.
Activity announce(const char* function, const Stream& stream, Activity activity) {
  activity.context = context_id(reinterpret_cast<raw::Context>(stream.device));
  activity.stream =
      static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(&stream) / alignof(Stream) % 1000003);
  activity.correlation = ++observation.calls;
  for (const bool entering : {true, false}) {
    if (observation.observer != nullptr) observation.observer->call(function, entering, activity.correlation);
  }
  return activity;
}

void run_observed(const std::function<void()>& work, Activity activity) {
  activity.start_ns = timestamp_ns();
  work();
  activity.end_ns = timestamp_ns();
  if (observation.observer != nullptr) observation.observer->ran(activity);
}

/// The nodes of a body get other IDs after their clones have been announced.
void clone_nodes(Graph& graph, bool is_body, std::deque<Node>& clones) {
  for (Node& node : graph.nodes) {
    if (node.conditional) clone_nodes(*machine().bodies.at(node.body).lock(), true, clones);
    Node& clone = clones.emplace_back(Node{.id = ++observation.nodes});
    if (observation.observer != nullptr)
      observation.observer->node_cloned(reinterpret_cast<raw::Node>(&clone),
                                        reinterpret_cast<raw::Node>(&node));
    if (is_body) clone.id = ++observation.nodes;
    node.instance = {clone.id, observation.executables, is_body};
  }
}

}  // namespace

void set_observer(Observer* observer) {
  const std::scoped_lock guard(lock());
  observation.observer = observer;
}

std::uint64_t node_id(raw::Node node) { return reinterpret_cast<const Node*>(node)->id; }

std::uint32_t context_id(raw::Context context) {
  return 1 + static_cast<std::uint32_t>(reinterpret_cast<const Device*>(context) - machine().devices.data());
}

std::uint64_t timestamp_ns() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

Activity copy_activity(const void* to, const void* from) {
  const auto on_device = [](const void* pointer) {
    const auto* found = allocation_at(reinterpret_cast<raw::Address>(pointer));
    return found != nullptr && found->second.kind != Allocation::Kind::pinned;
  };
  if (!on_device(to)) return {Activity::Kind::download};
  return {on_device(from) ? Activity::Kind::copy : Activity::Kind::upload};
}

Node* enqueue(Stream& stream, const Activity& activity, std::function<void()> work) {
  if (!stream.capture && observation.observer == nullptr) return enqueue(stream, std::move(work));
  const char* function = activity.kind == Activity::Kind::fill ? "cuMemsetD8Async" : "cuMemcpyAsync";
  const Activity announced =
      announce(activity.kind == Activity::Kind::kernel ? "cuLaunchKernelEx" : function, stream, activity);
  if (!stream.capture)
    return enqueue(stream, [announced, work = std::move(work)] { run_observed(work, announced); });

  Node* node = enqueue(stream, nullptr);
  node->id = ++observation.nodes;
  node->work = [announced, node, work = std::move(work)] {
    Activity replayed = announced;
    replayed.stream = running_replay.stream;
    replayed.correlation = node->instance.in_body ? 0 : running_replay.correlation;
    replayed.node = node->instance.id;
    replayed.graph = node->instance.executable;
    run_observed(work, replayed);
  };
  if (observation.observer != nullptr) {
    observation.observer->node_created(reinterpret_cast<raw::Graph>(stream.capture->graph.get()),
                                       reinterpret_cast<raw::Node>(node));
  }
  return node;
}

void observe_instantiation(Graph& graph) {
  const std::uint32_t correlation = ++observation.calls;
  const auto announce_call = [&](bool entering) {
    if (observation.observer != nullptr)
      observation.observer->call("cuGraphInstantiateWithFlags", entering, correlation);
  };
  ++observation.executables;
  std::deque<Node> clones;
  announce_call(true);
  clone_nodes(graph, false, clones);
  announce_call(false);
}

void enqueue_replay(Stream& stream, std::function<void()> work) {
  enqueue(stream, [replay = announce("cuGraphLaunch", stream, {}), work = std::move(work)] {
    running_replay = {replay.stream, replay.correlation};
    work();
  });
}

}  // namespace barecuda::sim
