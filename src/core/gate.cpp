#include "core/gate.hpp"

#include "core/capture.hpp"
#include "core/thread_state.hpp"
#include "core/tracer.hpp"

namespace barecuda::detail {
namespace {

void add_traffic(Traffic& total, const Traffic& more) noexcept {
  total.count += more.count;
  total.bytes += more.bytes;
}

[[noreturn]] void refuse_other_device(const Device& device, const Resource& resource, const Work& work) {
  fail(ErrorKind::invalid_argument, work.label, " is enqueued on GPU ", device.context.info.ordinal,
       " but uses memory, a module or a plan of GPU ", resource.device->context.info.ordinal,
       "; use a stream of that GPU, or copy the data over");
}

}  // namespace

void count(Counters& counters, const Work& work) noexcept {
  const Traffic traffic{work.continuation ? 0U : 1U, work.bytes};
  switch (work.kind) {
    case Work::Kind::launch: ++counters.launches; break;
    case Work::Kind::library_call: ++counters.library_calls; break;
    case Work::Kind::replay: ++counters.replays; break;
    case Work::Kind::upload: add_traffic(counters.uploads, traffic); break;
    case Work::Kind::download: add_traffic(counters.downloads, traffic); break;
    case Work::Kind::device_copy: add_traffic(counters.device_copies, traffic); break;
    case Work::Kind::fill: add_traffic(counters.fills, traffic); break;
    case Work::Kind::callback:
    case Work::Kind::ordering: break;
  }
}

void count(Counters& counters, const Counters& recorded) noexcept {
  counters.launches += recorded.launches;
  counters.library_calls += recorded.library_calls;
  for (const auto traffic :
       {&Counters::uploads, &Counters::downloads, &Counters::device_copies, &Counters::fills}) {
    add_traffic(counters.*traffic, recorded.*traffic);
  }
}

void require_uncaptured(const Context& context, const Lane& lane) {
  if (!lane.foreign) return;
  auto status = raw::CaptureStatus::none;
  context.call(context.api.stream_is_capturing, lane.stream, &status);
  if (status != raw::CaptureStatus::none) {
    fail(ErrorKind::capture,
         "this borrowed stream is being captured by its owner, whose graph would not keep "
         "barecuda's buffers alive; record the work with Gpu::capture instead");
  }
}

void pass_gate(Device& device, Lane& lane, Tracer* tracer, std::span<const Use> uses, const Work& work,
               Submit submit) {
  const Context& context = device.context;
  context.require_usable();
  const ThreadState& thread = this_thread;
  if (thread.in_callback) [[unlikely]]
    refuse_here("enqueuing work");
  for (const Use& use : uses) {
    const Resource* resource = resource_of(use);
    if (resource != nullptr && resource->device.get() != &device) [[unlikely]] {
      refuse_other_device(device, *resource, work);
    }
  }
  Capture* capture = thread.capture == nullptr ? nullptr : Capture::on(device);
  {
    const std::scoped_lock guard(device.lock);
    const bool launch = work.kind == Work::Kind::launch || work.kind == Work::Kind::replay;
    const bool plain_launch = launch && capture == nullptr && !lane.foreign;
    const Binding binding(context, plain_launch ? Binding::When::if_foreign : Binding::When::always);
    if (lane.foreign) [[unlikely]]
      require_uncaptured(context, lane);
    if (capture != nullptr) [[unlikely]]
      return capture->record(lane, uses, work, submit);

    const auto history_of = [](Resource& resource) -> History& { return resource.history; };
    if (tracer == nullptr) [[likely]] {
      submit_in_order(device.ordering, lane, uses, history_of, submit);
      return count(device.counters, work);
    }
    submit_in_order(device.ordering, lane, uses, history_of,
                    [&](NativeStream) { tracer->submit(lane, work, submit); });
    count(device.counters, work);
  }
  tracer->after_submit(lane, work);
}

}  // namespace barecuda::detail
