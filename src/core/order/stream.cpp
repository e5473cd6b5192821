#include <barecuda/stream.hpp>

#include "base/fail.hpp"
#include "core/order/gate.hpp"

namespace barecuda {

using namespace detail;

Stream Stream::create(const Gpu& gpu, Priority priority) {
  const GpuState& state = state_of(gpu);
  const Context& context = state.context;
  context.require_usable();
  int greatest = 0;
  if (priority == Priority::high) {
    const DriverScope scope(context);
    int least = 0;
    context.call(context.api.ctx_get_stream_priority_range, &least, &greatest);
  }
  return Internals::stream(gpu, std::make_shared<StreamState>(state.device, make_stream(context, greatest)));
}

Stream Stream::borrow(const Gpu& gpu, NativeStream native) {
  const GpuState& state = state_of(gpu);
  const Context& context = state.context;
  context.require_usable();
  if (address_of(native) == 2) {
    fail(ErrorKind::invalid_argument,
         "the per-thread default stream is another stream on each thread; borrow a created one");
  }
  const DriverScope scope(context);
  raw::Context owner = nullptr;
  context.call(context.api.stream_get_ctx, native, &owner);
  if (owner != context.handle()) {
    fail(ErrorKind::invalid_argument, "the stream does not belong to the primary context of GPU ",
         context.info.ordinal, "; open the GPU that it was created on");
  }
  return Internals::stream(gpu, std::make_shared<StreamState>(state.device, native));
}

void Stream::enqueue(std::span<const Use> uses, FunctionRef<void(NativeStream)> submit,
                     const char* label) const {
  gpu_->context.require_usable();
  if (this_thread.in_callback) refuse_here("enqueuing work");
  const std::scoped_lock guard(gpu_->device->ordering.enqueue_lock);
  pass_gate(
      *this, uses, {.kind = Work::Kind::library_call, .label = label, .reentrant = true},
      [&](NativeStream native) {
        SubmitScope scope;  // NOLINT(misc-const-correctness): `submit` reaches it through the thread's state
        submit(native);
      });
}

void Stream::synchronize() const {
  Device& device = *gpu_->device;
  begin_wait(device, "waiting for a stream");
  const DriverScope scope(device.context);
  require_uncaptured(device.context, state_->timeline);
  state_->timeline.synchronize(gpu_->waiting());
  device.releases.collect_all();
}

NativeStream Stream::native() const {
  refuse_in_capture(*gpu_->device, "asking for a native stream",
                    "use Stream::enqueue, which passes the stream that is recording");
  return state_->timeline.stream();
}

Gpu Stream::gpu() const { return Internals::gpu(gpu_); }

}  // namespace barecuda
