#include "core/device/context.hpp"

#include "base/fail.hpp"

namespace barecuda::detail {

void refuse_missing_export(const char* symbol) {
  fail(ErrorKind::missing_symbol, "the driver lacks ", symbol, ", which this call needs; upgrade the driver");
}

Context::Context(const LoadedDriver& loaded, DeviceInfo device_info)
    : driver(loaded), info(std::move(device_info)) {
  call(api.device_get, &device_, info.ordinal);
  call(api.primary_ctx_retain, &handle_, device_);
}

Context::~Context() { release(api.primary_ctx_release, device_); }

void Context::raise(raw::Result result, const char* call, std::string_view advice) const {
  if (!is_fatal(result)) throw driver_error(api, call, result, advice);
  std::call_once(first_fault_, [&] {
    fault_ = driver_error(api, call, result, advice);
    faulted_.store(true, std::memory_order_release);
  });
  throw Error(*fault_);
}

void Context::refuse() const {
  if (process_state == ProcessState::forked) refuse_forked();
  throw Error(*fault_);
}

void Context::report(raw::Result result, const char* call) const noexcept {
  // After a fault everything fails, and the first error has said all there is to say.
  if (result == raw::Result::success || result == raw::Result::deinitialized || faulted()) return;
  or_log([&] { raise(result, call); });
}

void DriverScope::relax(const Context& context) noexcept {
  if (!context.api.thread_exchange_capture_mode) return;
  if (context.api.thread_exchange_capture_mode(&mode_) == raw::Result::success) relaxed_ = &context.api;
}

OwnedEvent make_event(const Context& context, bool timed) {
  const DriverScope scope(context);
  return OwnedEvent::create(context, context.api.event_create,
                            timed ? 0U : unsigned{raw::event_disable_timing});
}

OwnedStream make_stream(const Context& context, int priority) {
  const DriverScope scope(context);
  return OwnedStream::create(context, context.api.stream_create, raw::stream_non_blocking, priority);
}

}  // namespace barecuda::detail
