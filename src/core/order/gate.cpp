#include "core/order/gate.hpp"

#include "base/fail.hpp"
#include "core/graph/capture.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda::detail {
namespace {

[[gnu::always_inline]] inline void require_may_enqueue(const Context& context) {
  context.require_usable();
  if (this_thread.in_callback) [[unlikely]]
    refuse_here("enqueuing work");
}

/// Launches, replays and allocations name their stream, and so need no current context.
Binding::When binding_for(const Work& work, const Timeline& timeline) noexcept {
  const bool by_stream = work.kind == Work::Kind::launch || work.kind == Work::Kind::replay ||
                         work.kind == Work::Kind::allocation;
  return by_stream && !timeline.borrowed() && this_thread.capture == nullptr ? Binding::When::if_foreign
                                                                             : Binding::When::always;
}

[[gnu::cold, gnu::noinline]] void submit_traced(const GpuState& gpu, Timeline& timeline, const Uses& uses,
                                                const Work& work, Submit submit) {
  gpu.device->ordering.submit(timeline, uses, work,
                              [&](NativeStream) { gpu.tracer->submit(timeline, work, submit); });
  gpu.tracer->after_submit(timeline, work);
}

}  // namespace

void require_uncaptured(const Context& context, const Timeline& timeline) {
  if (!timeline.borrowed()) return;
  auto status = raw::CaptureStatus::none;
  context.call(context.api.stream_is_capturing, timeline.stream(), &status);
  if (status != raw::CaptureStatus::none) {
    fail(ErrorKind::capture,
         "this borrowed stream is being captured by its owner, whose graph would not keep "
         "barecuda's buffers alive; record the work with Gpu::capture instead");
  }
}

void pass_gate(const Stream& stream, const Uses& uses, const Work& work, Submit submit) {
  const GpuState& gpu = state_of(stream);
  Timeline& timeline = timeline_of(stream);
  require_may_enqueue(gpu.context);
  const Binding binding(gpu.context, binding_for(work, timeline));
  if (timeline.borrowed()) [[unlikely]]
    require_uncaptured(gpu.context, timeline);
  if (Capture* capture = Capture::on(*gpu.device)) [[unlikely]]
    return capture->record(timeline, uses, work, submit);
  if (gpu.tracer) [[unlikely]]
    return submit_traced(gpu, timeline, uses, work, submit);
  gpu.device->ordering.submit(timeline, uses, work, submit);
}

void pass_gate_unrecorded(const Stream& stream, const Uses& uses, const Work& work, Submit submit) {
  const GpuState& gpu = state_of(stream);
  Timeline& timeline = timeline_of(stream);
  require_may_enqueue(gpu.context);
  const DriverScope scope(gpu.context, binding_for(work, timeline));
  require_uncaptured(gpu.context, timeline);
  gpu.device->ordering.submit(timeline, uses, work, submit);
}

void pass_library_call(const Stream& stream, const Uses& uses, const char* label, Submit submit) {
  pass_gate(stream, uses, {Work::Kind::library_call, label}, [&](NativeStream native) {
    SubmitScope scope;  // NOLINT(misc-const-correctness): `submit` reaches it through the thread's state
    submit(native);
  });
}

void note_foreign_use(const Stream& stream, Use use, const char* label) {
  pass_gate_unrecorded(stream, {use}, {.label = label}, [](NativeStream) {});
}

std::uint32_t index_of(const Stream& stream) noexcept { return timeline_of(stream).index; }

void begin_wait(Device& device, std::string_view what) {
  refuse_in_capture(device, what, "nothing runs until the graph is launched, so wait after the replay");
  refuse_in_enqueue(what);
  device.count_wait();
}

}  // namespace barecuda::detail
