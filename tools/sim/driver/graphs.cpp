#include <algorithm>
#include <set>

#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

constinit thread_local raw::CaptureMode thread_mode = raw::CaptureMode::global;

const Node& node_at(raw::Node handle) { return *reinterpret_cast<const Node*>(handle); }

std::vector<std::size_t> indices_of(const std::vector<raw::Node>& nodes) {
  std::vector<std::size_t> indices;
  indices.reserve(nodes.size());
  for (raw::Node node : nodes) indices.push_back(node_at(node).index);
  return indices;
}

/// One run of a graph, which a stalled node leaves ready to resume. Of the nodes that are ready, the latest
/// goes first, which exposes a missing edge.
class Replay {
 public:
  explicit Replay(std::shared_ptr<Graph> graph) noexcept : graph_(std::move(graph)) {}

  void operator()() {
    if (waiting_.empty()) start();
    while (!ready_.empty()) {
      const std::size_t next = *ready_.rbegin();
      graph_->nodes[next].work();
      ready_.erase(next);
      for (const std::size_t follower : followers_[next]) {
        if (--waiting_[follower] == 0) ready_.insert(follower);
      }
    }
  }

 private:
  void start() {
    waiting_.resize(graph_->nodes.size());
    followers_.resize(graph_->nodes.size());
    for (const Node& node : graph_->nodes) {
      waiting_[node.index] = node.after.size();
      for (raw::Node earlier : node.after) followers_[node_at(earlier).index].push_back(node.index);
      if (node.after.empty()) ready_.insert(node.index);
    }
  }

  std::shared_ptr<Graph> graph_;
  std::vector<std::size_t> waiting_;
  std::vector<std::vector<std::size_t>> followers_;
  std::set<std::size_t> ready_;
};

raw::Graph lend(const std::shared_ptr<Graph>& graph) {
  auto* handle = reinterpret_cast<raw::Graph>(graph.get());
  std::erase_if(machine().bodies, [](const auto& entry) { return entry.second.expired(); });
  machine().bodies[handle] = graph;
  return handle;
}

std::shared_ptr<Graph> graph_at(raw::Graph handle) {
  const auto lent = machine().bodies.find(handle);
  return lent != machine().bodies.end() && !lent->second.expired() ? lent->second.lock()
                                                                   : machine().graphs.at(handle);
}

void begin(raw::Stream handle, raw::CaptureMode mode, const std::shared_ptr<Graph>& existing) {
  Stream& stream = stream_at(handle);
  require(!stream.capture, Result::illegal_state);
  const auto graph = existing ? existing : std::make_shared<Graph>();
  stream.capture = std::make_shared<Capture>(
      Capture{mode, std::this_thread::get_id(), &stream, graph, existing != nullptr, graph->nodes.size()});
}

bool all_joined(const Stream& origin) {
  const Graph& graph = *origin.capture->graph;
  std::vector<bool> reached(graph.nodes.size());
  for (raw::Node node : origin.frontier) reached[node_at(node).index] = true;
  for (std::size_t i = reached.size(); i-- > origin.capture->first_node;) {
    if (!reached[i]) return false;
    for (raw::Node earlier : graph.nodes[i].after) reached[node_at(earlier).index] = true;
  }
  return true;
}

/// Whether `holds` is true of a body of one of the graph's conditional nodes, however deep.
template <class Predicate>
bool any_body(const Graph& graph, Predicate holds) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return node.conditional && (holds(*graph_at(node.body)) || any_body(*graph_at(node.body), holds));
  });
}

/// What the driver does to a graph that is destroyed, and to one whose capture ends with an error.
void free_graph(Graph& graph) {
  if (graph.freed || any_body(graph, [](const Graph& body) { return body.freed; }))
    crash(
        "a graph was destroyed after a capture into it, or into one of its bodies, had ended with an error");
  graph.freed = true;
}

bool same_topology(const Graph& first, const Graph& second) {
  return std::ranges::equal(first.nodes, second.nodes, [](const Node& a, const Node& b) {
    return a.conditional == b.conditional && indices_of(a.after) == indices_of(b.after) &&
           (!a.conditional || same_topology(*graph_at(a.body), *graph_at(b.body)));
  });
}

/// An executable shares the nodes of its graph, and has launch state of its own.
std::shared_ptr<Graph> executable_of(const std::shared_ptr<Graph>& graph) {
  auto executable = std::make_shared<Graph>();
  Node& whole = add_node(*executable, {}, Replay(graph));
  whole.unfreed_allocation = std::ranges::any_of(graph->nodes, &Node::unfreed_allocation);
  whole.body = lend(graph);
  return executable;
}

}  // namespace

Node& add_node(Graph& graph, std::vector<raw::Node> after, std::function<void()> work) {
  return graph.nodes.emplace_back(Node{graph.nodes.size(), std::move(after), std::move(work)});
}

void forbid_in_capture(Stream& stream) {
  if (!stream.capture) return;
  stream.capture->invalidated = true;
  throw Status(Result::stream_capture_unsupported);
}

bool breaks_own_capture() {
  if (thread_mode == raw::CaptureMode::relaxed) return false;
  const std::scoped_lock guard(lock());
  bool broke = false;
  for (const auto& [handle, stream] : machine().streams.all()) {
    Capture* capture = stream->capture.get();
    if (capture == nullptr || capture->mode == raw::CaptureMode::relaxed) continue;
    const bool everyone =
        capture->mode == raw::CaptureMode::global && thread_mode == raw::CaptureMode::global;
    if (everyone || capture->thread == std::this_thread::get_id()) broke = capture->invalidated = true;
  }
  return broke;
}

void forbid_unsafe_call() { require(!breaks_own_capture(), Result::stream_capture_unsupported); }

void break_all_captures() {
  const std::scoped_lock guard(lock());
  for (const auto& [handle, stream] : machine().streams.all()) {
    if (stream->capture) stream->capture->invalidated = true;
  }
}

void abandon_capture(Stream& stream) {
  const auto capture = stream.capture;
  if (!capture || capture->origin != &stream) return;
  for (const auto& [handle, member] : machine().streams.all()) {
    if (member->capture != capture) continue;
    member->capture = nullptr;
    member->frontier.clear();
  }
}

void set_condition(std::uint64_t handle, bool value) { machine().conditions.at(handle) = value; }

void api::thread_exchange_capture_mode(CaptureMode* mode) { std::swap(*mode, thread_mode); }

void api::stream_begin_capture(Stream stream, CaptureMode mode) { begin(stream, mode, nullptr); }

void api::stream_begin_capture_to_graph(Stream stream, Graph graph, const Node* after,
                                        const EdgeData* /*edges*/, Size count, CaptureMode mode) {
  begin(stream, mode, graph_at(graph));
  stream_at(stream).frontier.assign(after, after + count);
}

void api::stream_end_capture(Stream stream, Graph* graph) {
  sim::Stream& origin = *machine().streams.at(stream);
  const auto capture = origin.capture;
  require(capture && capture->origin == &origin, Result::illegal_state);
  const bool joined = all_joined(origin);
  abandon_capture(origin);
  if (capture->invalidated || !joined) free_graph(*capture->graph);
  require(!capture->invalidated, Result::stream_capture_invalidated);
  require(joined, Result::stream_capture_unjoined);
  *graph = capture->extending ? lend(capture->graph) : machine().graphs.add(capture->graph);
}

void api::stream_is_capturing(Stream stream, CaptureStatus* status) {
  const auto& capture = stream_at(stream).capture;
  *status = CaptureStatus::none;
  if (capture) *status = capture->invalidated ? CaptureStatus::invalidated : CaptureStatus::active;
}

void api::stream_get_capture_info(Stream stream, CaptureStatus* status, std::uint64_t* id, Graph* graph,
                                  const Node** nodes, const EdgeData** edges, Size* count) {
  stream_is_capturing(stream, status);
  if (*status != CaptureStatus::active) return;
  const sim::Stream& captured = stream_at(stream);
  if (id != nullptr) *id = reinterpret_cast<std::uintptr_t>(captured.capture.get());
  if (graph != nullptr) *graph = lend(captured.capture->graph);
  if (nodes != nullptr) *nodes = captured.frontier.data();
  if (edges != nullptr) *edges = nullptr;
  if (count != nullptr) *count = captured.frontier.size();
}

void api::stream_update_capture_dependencies(Stream stream, Node* nodes, const EdgeData* /*edges*/,
                                             Size count, unsigned flags) {
  sim::Stream& captured = stream_at(stream);
  require(captured.capture != nullptr, Result::illegal_state);
  if (flags == raw::set_capture_dependencies) captured.frontier.clear();
  captured.frontier.insert(captured.frontier.end(), nodes, nodes + count);
}

void api::graph_get_nodes(Graph graph, Node* nodes, Size* count) {
  require(nodes == nullptr, Result::not_supported);
  *count = graph_at(graph)->nodes.size();
}

void api::graph_conditional_handle_create(std::uint64_t* handle, Graph graph, Context /*context*/,
                                          unsigned value, unsigned /*flags*/) {
  graph_at(graph);
  *handle = machine().conditions.size();
  machine().conditions.push_back(value != 0);
}

void api::graph_add_node(Node* node, Graph graph, const Node* after, const EdgeData* /*edges*/, Size count,
                         NodeParameters* parameters) {
  require(parameters->type == raw::node_conditional && parameters->body_count == 1, Result::not_supported);
  const auto body = std::make_shared<sim::Graph>();
  const bool loop = parameters->conditional_type == raw::ConditionalType::loop;
  sim::Node& added =
      add_node(*graph_at(graph), {after, after + count}, [body, loop, handle = parameters->handle] {
        if (body->nodes.empty() && machine().config.cuda < Version{12, 8})
          throw std::runtime_error("a conditional node has an empty body, on which this driver hangs");
        for (bool again = true; again && machine().conditions.at(handle); again = loop) Replay{body}();
      });
  added.conditional = true;
  added.body = lend(body);
  parameters->bodies = &added.body;
  *node = reinterpret_cast<Node>(&added);
}

void api::graph_destroy(Graph graph) {
  free_graph(*machine().graphs.at(graph));
  machine().graphs.remove(graph);
}

void api::graph_instantiate(GraphExec* executable, Graph graph, unsigned long long /*flags*/) {
  current();
  require(!any_body(*graph_at(graph), [](const sim::Graph& body) {
    return std::ranges::any_of(body.nodes, &sim::Node::host_function);
  }));
  observe_instantiation(*graph_at(graph));
  *executable = machine().executables.add(executable_of(graph_at(graph)));
}

void api::graph_exec_update(GraphExec executable, Graph graph, UpdateResult* why) {
  sim::Graph& updated = *machine().executables.at(executable);
  const auto replacement = graph_at(graph);
  const bool same = same_topology(*graph_at(updated.nodes.front().body), *replacement);
  *why = {.result = same ? 0 : 2};
  require(same, Result::graph_exec_update_failure);
  updated = *executable_of(replacement);
}

void api::graph_exec_destroy(GraphExec executable) { machine().executables.remove(executable); }

void api::graph_launch(GraphExec executable, Stream stream) {
  sim::Stream& on = stream_at(stream);
  forbid_in_capture(on);
  sim::Graph& launched = *machine().executables.at(executable);
  require(!(std::exchange(launched.launched, true) && launched.nodes.front().unfreed_allocation));
  enqueue_replay(on, launched.nodes.front().work);
}

}  // namespace barecuda::sim
