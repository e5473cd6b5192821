#include <barecuda/control_flow.hpp>
#include <barecuda/embedded/core.hpp>
#include <barecuda/runtime.hpp>

#include "core/capture.hpp"

namespace barecuda {

using namespace detail;

namespace {

struct CapturePoint {
  raw::Graph graph = nullptr;
  const raw::Node* nodes = nullptr;
  const raw::EdgeData* edges = nullptr;
  std::size_t count = 0;
};

CapturePoint capture_point(const Context& context, NativeStream native) {
  CapturePoint point;
  raw::CaptureStatus status{};
  context.call(context.api.stream_get_capture_info, native, &status, nullptr, &point.graph, &point.nodes,
               &point.edges, &point.count);
  return point;
}

/// Appends a conditional node to the stream's branch, and returns the graph for its body.
raw::Graph append_conditional(const Context& context, NativeStream native, std::uint64_t handle,
                              raw::ConditionalType type) {
  const CapturePoint point = capture_point(context, native);
  raw::NodeParameters parameters{.handle = handle, .conditional_type = type, .context = context.handle()};
  raw::Node node = nullptr;
  context.call(context.api.graph_add_node, &node, point.graph, point.nodes, point.edges, point.count,
               &parameters);
  context.call(context.api.stream_update_capture_dependencies, native, &node, nullptr, 1,
               raw::set_capture_dependencies);
  return parameters.bodies[0];
}

void record_conditional(const Stream& stream, const TensorView<const int>& flag, raw::ConditionalType type,
                        const char* name, FunctionRef<void()> body) {
  const GpuState& gpu = state_of(stream);
  const Context& context = gpu.context;
  Capture* outer = Capture::on(*gpu.device);
  if (outer == nullptr)
    fail(ErrorKind::capture, name, " works only inside a capture; call it from the body of Gpu::capture");
  if (flag.size() != 1)
    fail(ErrorKind::invalid_argument, "the flag of ", name, " has shape ", flag.shape(),
         "; give one element");
  const auto set_condition = load(stream.gpu(), AreasOf<CoreKernels>::control)
                                 .kernel<void(std::uint64_t, const int*)>("barecuda_set_condition");

  try {
    const Lane& lane = Internals::lane(stream);
    const Binding binding(context);
    // What the body will touch is not known yet, so the node follows every branch.
    const NativeStream native = outer->join_into(lane);
    std::uint64_t handle = 0;
    context.call(context.api.graph_conditional_handle_create, &handle, capture_point(context, native).graph,
                 context.handle(), 0, 0);
    set_condition.launch(stream, {}, handle, flag);

    // Scratch of its own: a block freed late in one pass of a loop may still be read early in the next.
    ScratchPool scratch;
    Capture inner(gpu.device, scratch, append_conditional(context, native, handle, type));
    body();
    if (type == raw::ConditionalType::loop) set_condition.launch(stream, {}, handle, flag);
    outer->absorb(lane, name, inner.finish().second);
  } catch (...) {
    outer->poison();
    throw;
  }
}

}  // namespace

void run_if(const Stream& stream, const TensorView<const int>& flag, FunctionRef<void()> body) {
  record_conditional(stream, flag, raw::ConditionalType::once, "run_if", body);
}

void run_while(const Stream& stream, const TensorView<const int>& flag, FunctionRef<void()> body) {
  record_conditional(stream, flag, raw::ConditionalType::loop, "run_while", body);
}

}  // namespace barecuda
