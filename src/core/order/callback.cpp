#include <barecuda/stream.hpp>

#include "base/fail.hpp"
#include "core/order/gate.hpp"

namespace barecuda {

using namespace detail;

namespace {

using HostFunction = std::function<void()>;

void run_callback(void* function) noexcept {
  const bool outer = std::exchange(this_thread.in_callback, true);
  or_log(*static_cast<HostFunction*>(function));
  this_thread.in_callback = outer;
}

/// The functions that may still run. They may own tensors, so they cannot wait among the device's own
/// releases, where they would keep the device alive.
struct Callbacks : Slot {
  explicit Callbacks(const Context& context) : pending(std::make_shared<Releases>(context)) {}
  void trim() override { pending->collect_all(); }
  const std::shared_ptr<Releases> pending;
};

/// Owns a function until it has run for the last time. Where that cannot be known, as when the process is
/// exiting, the function is left alone: a driver thread may be about to call it.
class Callback final : public Resource {
 public:
  Callback(std::shared_ptr<Device> owner, HostFunction body, std::weak_ptr<Releases> pending)
      : Resource(std::move(owner)),
        function(new HostFunction(std::move(body))),
        pending_(std::move(pending)) {}
  ~Callback() override {
    if (!driver_is_reachable()) return;
    or_log([&] {
      // In a graph it may outlive its `Gpu`. There is then nothing to do but wait.
      auto pending = pending_.lock();
      if (!pending) pending = std::make_shared<Releases>(context);
      pending->add(device->ordering.hazards(history, true), [owned = function] { delete owned; });
    });
  }

  HostFunction* const function;

 private:
  std::weak_ptr<Releases> pending_;
};

}  // namespace

void Stream::call_on_host(std::span<const Use> uses, std::function<void()> function) const {
  if (!function) fail(ErrorKind::invalid_argument, "Stream::call_on_host was given an empty function");
  const Context& context = gpu_->context;
  context.require_usable();
  if (in_conditional_body(*gpu_->device)) {
    fail(ErrorKind::capture,
         "a host callback is not allowed in the body of run_if or run_while; call it after the body, or copy "
         "to a PinnedBuffer that the host watches");
  }
  const auto& pending = gpu_->slot<Callbacks>(context).pending;
  pending->collect_some();
  const auto callback = std::make_shared<Callback>(gpu_->device, std::move(function), pending);
  const std::array own{reads(*callback)};
  pass_gate(*this, {uses, own}, {Work::Kind::callback, "host callback"}, [&](NativeStream native) {
    context.call(context.api.launch_host_func, native, run_callback, callback->function);
  });
}

}  // namespace barecuda
