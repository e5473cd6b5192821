// The conditional nodes of a capture.
//
// If the capture of a body ends with an error, the driver frees the body, and anything that then destroys the
// graph around it crashes. Ending that graph's own capture with an error is one such thing, and whatever
// breaks one capture of a thread breaks them all. So the outer capture is ended before the body, and taken up
// again only once the body has been recorded.

#include <algorithm>

#include "core/graph/capture.hpp"

namespace barecuda::detail {

Capture::Frontier Capture::frontier_of(const Branch& branch) const {
  raw::CaptureStatus status{};
  raw::Graph graph = nullptr;
  const raw::Node* nodes = nullptr;
  const raw::EdgeData* edges = nullptr;
  std::size_t count = 0;
  context_.call(context_.api.stream_get_capture_info, branch.stream.get(), &status, nullptr, &graph, &nodes,
                &edges, &count);
  if (status != raw::CaptureStatus::active)
    context_.raise(raw::Result::stream_capture_invalidated, context_.api.stream_get_capture_info.name);
  return {graph, {nodes, nodes + count}};
}

void Capture::record_conditional(const Timeline& named, raw::ConditionalType type, const char* name,
                                 FunctionRef<void(std::uint64_t)> set_condition, FunctionRef<void()> body) {
  const raw::Driver& api = context_.api;
  const Binding binding(context_);
  try {
    // What the body will touch is not known yet, so the node follows every branch.
    Branch& branch = branch_for(named);
    ordering_.join(branch.timeline);
    std::uint64_t handle = 0;
    context_.call(api.graph_conditional_handle_create, &handle, frontier_of(branch).graph, context_.handle(),
                  0, 0);
    set_condition(handle);
    const Frontier before = frontier_of(branch);
    end();

    raw::NodeParameters parameters{.handle = handle, .conditional_type = type, .context = context_.handle()};
    raw::Node node = nullptr;
    context_.call(api.graph_add_node, &node, before.graph, before.nodes.data(), nullptr, before.nodes.size(),
                  &parameters);
    // Scratch of its own: a block freed late in one pass of a loop may still be read early in the next.
    ScratchPool scratch;
    Capture inner(device_, scratch, this, parameters.bodies[0]);
    body();
    // A loop reads its flag again. And drivers before CUDA 12.8 hang on a body with no node.
    const auto is_empty = [&](const Branch& each) {
      return !each.capturing || frontier_of(each).nodes.empty();
    };
    if (type == raw::ConditionalType::loop || std::ranges::all_of(inner.branches_, is_empty))
      set_condition(handle);
    Recording recorded = inner.finish().second;

    // Only the named branch follows the node, so the others can run beside it.
    begin(before);
    context_.call(api.stream_update_capture_dependencies, branch_for(named).stream.get(), &node, nullptr, 1,
                  raw::set_capture_dependencies);
    record(named, {recorded.uses}, {.label = name, .recorded = &recorded.tally}, [](NativeStream) {});
    recording_.steps.back().body = std::move(recorded.steps);
    recording_.allocated_bytes += recorded.allocated_bytes;
  } catch (...) {
    poison();
    throw;
  }
}

bool in_conditional_body(const Device& device) noexcept {
  const Capture* capture = Capture::on(device);
  return capture != nullptr && capture->is_conditional_body();
}

void record_conditional(const Stream& stream, raw::ConditionalType type, const char* name,
                        FunctionRef<void(std::uint64_t)> set_condition, FunctionRef<void()> body) {
  Capture::on(*state_of(stream).device)
      ->record_conditional(timeline_of(stream), type, name, set_condition, body);
}

}  // namespace barecuda::detail
