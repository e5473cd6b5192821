#include <barecuda/graph.hpp>

#include "core/capture.hpp"
#include "core/thread_state.hpp"

namespace barecuda {

using namespace detail;

namespace detail {

/// The driver lets a replay in flight finish, so this needs no deferred release. It must go before what it
/// recorded: destroying an NCCL communicator waits for the graphs that use it.
class Executable : public Resource {
 public:
  Executable(std::shared_ptr<Device> owner, raw::Graph graph) : Resource(std::move(owner)) {
    const Context& context = device->context;
    const DriverScope scope(context);
    context.call(context.api.graph_instantiate, handle.out(), graph, 0);
  }
  Owned<raw::GraphExec, &raw::Driver::graph_exec_destroy> handle{device->context};
};

}  // namespace detail

namespace {

struct Captured {
  Recording recording;
  OwnedGraph graph;
  std::size_t nodes = 0;
};

Captured run_capture(const Gpu& gpu, ScratchPool* shared, FunctionRef<void()> body) {
  const GpuState& state = state_of(gpu);
  const Context& context = state.context;
  context.require_usable();
  refuse_in_capture(*state.device, "a nested capture",
                    "call the inner body directly, and the outer graph records it");

  ScratchPool own;
  Capture capture(state.device, shared != nullptr ? *shared : own);
  body();
  if (shared != nullptr && capture.has_live_allocation()) {
    fail(ErrorKind::capture,
         "a tensor allocated inside this capture outlives it, but its memory is scratch that "
         "other graphs overwrite; allocate inputs and outputs before the capture");
  }
  auto [graph, recording] = capture.finish();
  std::size_t nodes = 0;
  const DriverScope scope(context);
  context.call(context.api.graph_get_nodes, graph.get(), nullptr, &nodes);
  return {std::move(recording), std::move(graph), nodes};
}

[[noreturn]] void refuse_empty_capture() {
  fail(ErrorKind::capture,
       "the capture is empty: its body enqueued nothing on this GPU from this thread; "
       "use capture_if_any where that can happen");
}

}  // namespace

/// The device's lock guards all but `device`, since `Graph::update` replaces it.
class detail::GraphState {
 public:
  std::shared_ptr<Device> device;
  Recording recording{};
  std::shared_ptr<Executable> executable{};
  std::size_t nodes = 0;

  /// Returns with the old recording in `captured`, to be dropped outside the lock.
  void replace(Captured& captured, std::shared_ptr<Executable> replacement) {
    captured.recording.uses.push_back(reads(*replacement));
    const std::scoped_lock guard(device->lock);
    std::swap(recording, captured.recording);
    executable = std::move(replacement);
    nodes = captured.nodes;
  }
};

namespace {

std::optional<Graph> instantiate(const Gpu& gpu, Captured captured) {
  if (captured.nodes == 0) return std::nullopt;
  const auto state = std::make_shared<GraphState>(GraphState{state_of(gpu).device});
  state->replace(captured, std::make_shared<Executable>(state->device, captured.graph.get()));
  return Internals::graph(state);
}

}  // namespace

std::optional<Graph> detail::capture_sharing(const Gpu& gpu, ScratchPool& pool, FunctionRef<void()> body) {
  return instantiate(gpu, run_capture(gpu, &pool, body));
}

std::optional<Graph> Gpu::capture_if_any(FunctionRef<void()> body) const {
  return instantiate(*this, run_capture(*this, nullptr, body));
}

Graph Gpu::capture(FunctionRef<void()> body) const {
  const auto graph = capture_if_any(body);
  if (!graph) refuse_empty_capture();
  return *graph;
}

bool Gpu::capturing() const noexcept { return Capture::on(*state_of(stream_).device) != nullptr; }

void Graph::launch(const Stream& stream) const {
  Device& device = *state_->device;
  const Context& context = device.context;
  context.require_usable();
  if (this_thread.in_callback) refuse_here("replaying a graph");
  refuse_in_capture(device, "replaying a graph", "call the body that it was captured from instead");
  const std::scoped_lock guard(device.lock);
  const Recording& recording = state_->recording;
  if (recording.counters.uploads.count + recording.counters.downloads.count != 0)
    require_unguarded("replaying a transfer");
  pass_gate(stream, recording.uses, {Work::Kind::replay, "a graph replay"}, [&](NativeStream native) {
    context.call(context.api.graph_launch, state_->executable->handle.get(), native);
  });
  count(device.counters, recording.counters);
}

bool Graph::update(const Gpu& gpu, FunctionRef<void()> body) const {
  if (state_of(gpu).device != state_->device) {
    fail(ErrorKind::invalid_argument, "the graph was captured on another GPU; capture a new one on this one");
  }
  Captured captured = run_capture(gpu, nullptr, body);
  if (captured.nodes == 0) refuse_empty_capture();
  // So that nothing can fail between patching the graph and taking over its new buffers.
  captured.recording.uses.reserve(captured.recording.uses.size() + 1);

  const Context& context = state_->device->context;
  {
    const std::scoped_lock guard(state_->device->lock);
    const DriverScope scope(context);
    raw::UpdateResult why;
    const raw::Result result = context.attempt(context.api.graph_exec_update,
                                               state_->executable->handle.get(), captured.graph.get(), &why);
    if (result != raw::Result::graph_exec_update_failure) {
      context.check(result, context.api.graph_exec_update.name);
      state_->replace(captured, state_->executable);
      return true;
    }
  }
  state_->replace(captured, std::make_shared<Executable>(state_->device, captured.graph.get()));
  return false;
}

std::size_t Graph::node_count() const {
  const std::scoped_lock guard(state_->device->lock);
  return state_->nodes;
}

std::size_t Graph::allocated_bytes() const {
  const std::scoped_lock guard(state_->device->lock);
  return state_->recording.allocated_bytes;
}

std::string Graph::to_dot() const {
  const std::scoped_lock guard(state_->device->lock);
  std::string dot = "digraph capture {\n  node [shape=box];\n";
  std::size_t index = 0;
  for (const Recording::Step& step : state_->recording.steps) {
    dot += cat("  n", index, " [label=", in_quotes(step.label), "];\n");
    for (const std::size_t earlier : step.after) dot += cat("  n", earlier, " -> n", index, ";\n");
    ++index;
  }
  return dot + "}\n";
}

}  // namespace barecuda
