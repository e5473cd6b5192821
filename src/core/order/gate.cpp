#include "core/order/gate.hpp"

#include <optional>

#include "base/fail.hpp"
#include "core/graph/capture.hpp"
#include "core/trace/tracer.hpp"

namespace barecuda::detail {
namespace {

inline const Context& checked_context(const Stream& stream) {
  const Context& context = state_of(stream).context;
  context.require_usable();
  if (this_thread.in_callback) [[unlikely]]
    refuse_here("enqueuing work");
  return context;
}

inline Timeline& checked_timeline(const Stream& stream) {
  Timeline& timeline = timeline_of(stream);
  if (timeline.borrowed()) [[unlikely]]
    require_uncaptured(state_of(stream).context, timeline);
  return timeline;
}

/// Launches, replays and allocations name their stream, and so need no current context.
Binding::When binding_for(const Stream& stream, const Work& work) noexcept {
  const bool by_stream = work.kind == Work::Kind::launch || work.kind == Work::Kind::replay ||
                         work.kind == Work::Kind::allocation;
  return by_stream && !timeline_of(stream).borrowed() ? Binding::When::if_foreign : Binding::When::always;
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

Submission::Submission(const Stream& stream, const Uses& uses, const Work& work)
    : binding(checked_context(stream), binding_for(stream, work)),
      turn(state_of(stream).device->ordering.enter(checked_timeline(stream), uses, work)) {}

void pass_gate_wrapped(const Stream& stream, const Uses& uses, const Work& work, Submit submit) {
  const GpuState& gpu = state_of(stream);
  const Binding binding(checked_context(stream));
  Timeline& timeline = checked_timeline(stream);
  if (Capture* capture = Capture::on(*gpu.device)) return capture->record(timeline, uses, work, submit);
  if (!gpu.tracer) return gpu.device->ordering.submit(timeline, uses, work, submit);
  gpu.device->ordering.submit(timeline, uses, work,
                              [&](NativeStream) { gpu.tracer->submit(timeline, work, submit); });
  gpu.tracer->after_submit(timeline, work);
}

void pass_gate_unrecorded(const Stream& stream, const Uses& uses, const Work& work, Submit submit) {
  std::optional<DriverScope> relaxed;
  if (this_thread.capture != nullptr) relaxed.emplace(checked_context(stream));
  Submission(stream, uses, work).turn.take(work, submit);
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
