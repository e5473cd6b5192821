#include <barecuda/stream.hpp>

#include <list>

#include "core/gate.hpp"
#include "core/thread_state.hpp"

namespace barecuda {

using namespace detail;

namespace {

void run_callback(void* function) noexcept {
  const bool outer = std::exchange(this_thread.in_callback, true);
  or_log(*static_cast<std::function<void()>*>(function));
  this_thread.in_callback = outer;
}

/// A callback, kept until it has run for the last time. It may own tensors, so it cannot wait among the
/// device's pending releases, where it would keep the device alive; its `Gpu` keeps it instead.
struct Callback : Resource {
  Callback(std::shared_ptr<Device> owner, std::function<void()> body)
      : Resource(std::move(owner)), function(std::move(body)) {}
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() override {
    if (driver_is_reachable() && !device->context.faulted()) {
      or_log([&] { device->wait_until_idle(history, true, Waiting::sleep); });
    }
  }
  std::function<void()> function;
};

class Callbacks : public Slot {
 public:
  void keep(std::shared_ptr<Callback> callback) {
    trim();
    const std::scoped_lock guard(lock_);
    kept_.push_back(std::move(callback));
  }
  void trim() override {
    std::list<std::shared_ptr<Callback>> finished;
    const std::scoped_lock guard(lock_);
    for (auto next = kept_.begin(); next != kept_.end();) {
      const auto entry = next++;
      if (entry->use_count() > 1) continue;
      if (!(*entry)->device->idle((*entry)->history, true)) break;
      finished.splice(finished.end(), kept_, entry);
    }
  }

 private:
  std::mutex lock_;
  std::list<std::shared_ptr<Callback>> kept_;
};

}  // namespace

void Stream::call_on_host(std::span<const Use> uses, std::function<void()> function) const {
  if (!function) fail(ErrorKind::invalid_argument, "Stream::call_on_host was given an empty function");
  gpu_->context.require_usable();
  const auto callback = std::make_shared<Callback>(gpu_->device, std::move(function));
  gpu_->slot<Callbacks>().keep(callback);
  std::vector<Use> all(uses.begin(), uses.end());
  all.push_back(reads(*callback));
  pass_gate(*this, all, {Work::Kind::callback, "host callback"}, [&](NativeStream native) {
    gpu_->context.call(gpu_->context.api.launch_host_func, native, run_callback, &callback->function);
  });
}

}  // namespace barecuda
