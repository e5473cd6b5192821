#include "base/fail.hpp"
#include "core/order/gate.hpp"

namespace barecuda::detail {

// Each device tracks its own memory, so on the source's side a stream of its own stands for the copy: it
// follows the source's last write, and ends when the copy does.
void copy_between_gpus(const Stream& stream, const AnyView& to, const AnyView& from) {
  Device& destination = *state_of(stream).device;
  const std::shared_ptr<Device>& source = Internals::memory(from)->device;
  const Context& here = destination.context;
  const Context& there = source->context;
  here.require_usable();
  there.require_usable();
  if (this_thread.in_callback) refuse_here("enqueuing work");
  source->allocator.allow_peer(here);
  const StreamState stand_in(source, make_stream(there));
  const OwnedEvent ready = make_event(there);
  const OwnedEvent copied = make_event(here);
  const std::size_t bytes = to.size() * to.element_bytes();
  const auto copy = [&](NativeStream native) {
    here.call(here.api.stream_wait_event, native, ready.get(), 0);
    here.call(here.api.memcpy_peer_async, address_of(to.data()), here.handle(), address_of(from.data()),
              there.handle(), bytes, native);
    here.call(here.api.event_record, copied.get(), native);
  };

  // The source is held throughout, so that no write gets between the two events. Taking both devices' locks
  // keeps two copies in opposite directions from each holding what the other writes.
  const std::scoped_lock guard(source->ordering.enqueue_lock, destination.ordering.enqueue_lock);
  const Binding binding(there);
  source->ordering.submit(stand_in.timeline, {reads(from)}, {.reentrant = true}, [&](NativeStream native) {
    there.call(there.api.event_record, ready.get(), native);
    pass_gate(stream, {writes(to)}, {Work::Kind::device_copy, "a copy between GPUs", bytes}, copy);
    there.call(there.api.stream_wait_event, native, copied.get(), 0);
  });
}

}  // namespace barecuda::detail
