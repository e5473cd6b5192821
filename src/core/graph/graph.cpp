#include <barecuda/graph.hpp>

#include "base/fail.hpp"
#include "core/graph/capture.hpp"
#include "core/graph/dot.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda {

using namespace detail;

namespace detail {

/// What a replay needs. `Graph::update` replaces it whole.
struct GraphVersion {
  Recording recording;
  std::size_t nodes = 0;
  /// The driver lets a replay in flight finish, so this needs no deferred release. It must go before what was
  /// recorded: destroying an NCCL communicator waits for the graphs that use it.
  std::shared_ptr<const OwnedGraphExec> executable{};
};

}  // namespace detail

namespace {

struct Captured {
  std::shared_ptr<GraphVersion> version;
  OwnedGraph graph;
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
  Captured captured{std::make_shared<GraphVersion>(), OwnedGraph(context)};
  std::tie(captured.graph, captured.version->recording) = capture.finish();
  const DriverScope scope(context);
  context.call(context.api.graph_get_nodes, captured.graph.get(), nullptr, &captured.version->nodes);
  return captured;
}

[[noreturn]] void refuse_empty_capture() {
  fail(ErrorKind::capture,
       "the capture is empty: its body enqueued nothing on this GPU from this thread; "
       "use capture_if_any where that can happen");
}

/// Leaves the gate when the graph was updated after its uses were entered there.
struct Outdated {};

std::shared_ptr<const OwnedGraphExec> instantiate(const Context& context, const OwnedGraph& graph) {
  const DriverScope scope(context);
  return std::make_shared<const OwnedGraphExec>(
      OwnedGraphExec::create(context, context.api.graph_instantiate, graph.get(), 0));
}

}  // namespace

class detail::GraphState {
 public:
  using Version = std::shared_ptr<const GraphVersion>;

  GraphState(std::shared_ptr<Device> owner, Version first)
      : device(std::move(owner)), version_(std::move(first)) {}

  [[nodiscard]] Version version() {
    const std::scoped_lock guard(version_lock_);
    return version_;
  }

  void replay(const Version& version, NativeStream native) {
    const std::scoped_lock guard(executable_lock_);
    if (version != version_) throw Outdated();
    device->context.call(device->context.api.graph_launch, version->executable->get(), native);
  }

  /// Gives `next` the present executable, patched to be `graph`, and makes it the version. False if the
  /// driver cannot patch it.
  bool patch(const std::shared_ptr<GraphVersion>& next, const OwnedGraph& graph) {
    const Context& context = device->context;
    Version old;  // Dropped after the lock.
    const std::scoped_lock guard(executable_lock_);
    const DriverScope scope(context);
    raw::UpdateResult why;
    const raw::Result result =
        context.attempt(context.api.graph_exec_update, version_->executable->get(), graph.get(), &why);
    if (result == raw::Result::graph_exec_update_failure) return false;
    context.check(result, context.api.graph_exec_update.name);
    next->executable = version_->executable;
    old = exchange(next);
    return true;
  }

  void replace(Version next) {
    Version old;
    const std::scoped_lock guard(executable_lock_);
    old = exchange(std::move(next));
  }

  const std::shared_ptr<Device> device;

 private:
  Version exchange(Version next) {
    const std::scoped_lock guard(version_lock_);
    return std::exchange(version_, std::move(next));
  }

  /// The driver's graph objects are not thread-safe. Changing `version_` takes both locks; reading it,
  /// either.
  CacheLock executable_lock_;
  Ranked<Rank::books, SpinLock> version_lock_;
  Version version_;
};

namespace {

std::optional<Graph> instantiate(const Gpu& gpu, const Captured& captured) {
  if (captured.version->nodes == 0) return std::nullopt;
  const GpuState& state = state_of(gpu);
  captured.version->executable = instantiate(state.context, captured.graph);
  return Internals::graph(std::make_shared<GraphState>(state.device, captured.version));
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
  const Device& device = *state_->device;
  device.context.require_usable();
  if (this_thread.in_callback) refuse_here("replaying a graph");
  refuse_in_capture(device, "replaying a graph", "call the body that it was captured from instead");
  if (state_of(stream).device != state_->device) {
    fail(ErrorKind::invalid_argument, "a graph replay is enqueued on GPU ",
         state_of(stream).context.info.ordinal, " but the graph was captured on GPU ",
         device.context.info.ordinal, "; use a stream of that GPU");
  }
  for (;;) {
    const GraphState::Version version = state_->version();
    const Recording& recording = version->recording;
    if (recording.tally[Work::Kind::upload].count + recording.tally[Work::Kind::download].count != 0)
      require_unguarded("replaying a transfer");
    const Work work{.kind = Work::Kind::replay, .label = "a graph replay", .recorded = &recording.tally};
    try {
      return pass_gate(stream, {recording.uses}, work,
                       [&](NativeStream native) { state_->replay(version, native); });
    } catch (const Outdated&) {
      continue;
    }
  }
}

bool Graph::update(const Gpu& gpu, FunctionRef<void()> body) const {
  if (state_of(gpu).device != state_->device) {
    fail(ErrorKind::invalid_argument, "the graph was captured on another GPU; capture a new one on this one");
  }
  const Captured captured = run_capture(gpu, nullptr, body);
  if (captured.version->nodes == 0) refuse_empty_capture();
  if (!nodes_are_traced && state_->patch(captured.version, captured.graph)) return true;
  captured.version->executable = instantiate(state_->device->context, captured.graph);
  state_->replace(captured.version);
  return false;
}

std::size_t Graph::node_count() const { return state_->version()->nodes; }

std::size_t Graph::allocated_bytes() const { return state_->version()->recording.allocated_bytes; }

std::string Graph::to_dot() const { return dot_of(state_->version()->recording); }

}  // namespace barecuda
