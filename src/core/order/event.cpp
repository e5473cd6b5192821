#include <barecuda/event.hpp>

#include "base/fail.hpp"
#include "core/order/gate.hpp"

namespace barecuda {

using namespace detail;

struct detail::EventState {
  std::shared_ptr<Device> device;
  OwnedEvent event;
  Waiting waiting;
};

Event Event::record(const Stream& stream) {
  const GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  refuse_in_capture(*gpu.device, "recording an Event",
                    "record it around the replay; buffers order the branches by themselves");
  const auto state =
      std::make_shared<EventState>(EventState{gpu.device, make_event(gpu.context, true), gpu.waiting()});
  pass_gate(stream, {}, {.label = "an event"}, [&](NativeStream native) {
    gpu.context.call(gpu.context.api.event_record, state->event.get(), native);
  });
  return Event(state);
}

bool Event::ready() const {
  const Context& context = state_->device->context;
  context.require_usable();
  return event_reached(context, state_->event.get());
}

void Event::synchronize() const {
  begin_wait(*state_->device, "waiting for an Event");
  wait_for_event(state_->device->context, state_->event.get(), state_->waiting);
}

std::chrono::duration<double, std::micro> Event::since(const Event& start) const {
  if (start.state_->device != state_->device) {
    fail(ErrorKind::invalid_argument,
         "the two events are on different GPUs, whose clocks cannot be compared");
  }
  start.synchronize();
  synchronize();
  const Context& context = state_->device->context;
  const DriverScope scope(context);
  float milliseconds = 0;
  context.call(context.api.event_elapsed_time, &milliseconds, start.state_->event.get(), state_->event.get());
  return std::chrono::duration<double, std::milli>(milliseconds);
}

void Stream::wait(const Event& event) const {
  refuse_in_capture(*gpu_->device, "waiting for an Event", "wait before the replay instead");
  pass_gate(*this, {}, {.label = "an event wait"}, [&](NativeStream native) {
    gpu_->context.call(gpu_->context.api.stream_wait_event, native, event.state_->event.get(), 0);
  });
}

}  // namespace barecuda
