#pragma once

#include <barecuda/device_info.hpp>

#include <atomic>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "base/lock_order.hpp"
#include "core/device/thread_state.hpp"
#include "loader/driver.hpp"

namespace barecuda::detail {

[[noreturn]] void refuse_missing_export(const char* symbol);

/// How a host wait passes its time.
enum class Waiting { spin, sleep };

/// A retained primary context, and checked driver calls on it.
class Context {
 public:
  Context(const LoadedDriver& loaded, DeviceInfo device_info);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const LoadedDriver driver;
  const raw::Driver& api = driver.api;
  const DeviceInfo info;

  [[nodiscard]] raw::Context handle() const noexcept { return handle_; }

  /// Calls the driver and hands back its result. Throws only if the export is missing.
  template <class... Args>
  [[nodiscard]] raw::Result attempt(const raw::Function<raw::Result(Args...)>& function,
                                    std::type_identity_t<Args>... args) const {
    if (!function) [[unlikely]]
      refuse_missing_export(function.name);
    check_rank(Rank::books);  // Any call may block.
    return function(args...);
  }
  /// Calls the driver and throws on failure. The caller binds the context.
  template <class... Args>
  void call(const raw::Function<raw::Result(Args...)>& function, std::type_identity_t<Args>... args) const {
    check(attempt(function, args...), function.name);
  }
  void check(raw::Result result, const char* call, std::string_view advice = {}) const {
    if (result != raw::Result::success) [[unlikely]]
      raise(result, call, advice);
  }
  /// Throws, keeping the error if it is the first fatal one.
  [[noreturn]] void raise(raw::Result result, const char* call, std::string_view advice = {}) const;

  /// A call for a destructor: skipped once the driver is out of reach, and logged rather than thrown.
  template <class... Args>
  void release(const raw::Function<raw::Result(Args...)>& function,
               std::type_identity_t<Args>... args) const noexcept {
    if (function && driver_is_reachable()) report(function(args...), function.name);
  }

  /// For the attributes that only some programs need; `info` has the rest.
  [[nodiscard]] int attribute(raw::DeviceAttribute which) const {
    int value = 0;
    call(api.device_get_attribute, &value, which, device_);
    return value;
  }

  /// Throws in a forked child, and after a fatal fault.
  void require_usable() const {
    if (faulted() || process_state.load(std::memory_order_relaxed) == ProcessState::forked) [[unlikely]]
      refuse();
  }
  [[nodiscard]] bool faulted() const noexcept { return faulted_.load(std::memory_order_acquire); }
  [[nodiscard]] std::optional<Error> fault() const { return faulted() ? fault_ : std::nullopt; }

 private:
  [[noreturn]] void refuse() const;
  void report(raw::Result result, const char* call) const noexcept;

  int device_ = 0;
  raw::Context handle_ = nullptr;
  mutable std::once_flag first_fault_;
  mutable std::optional<Error> fault_;
  mutable std::atomic<bool> faulted_ = false;
};

/// Makes a context current, and afterwards restores the caller's.
class Binding {
 public:
  enum class When {
    always,
    /// For calls that name a stream, which CUDA 13 drivers take on a thread with no context at all.
    if_foreign,
  };
  explicit Binding(const Context& context, When when = When::always) noexcept : api_(context.api) {
    if (api_.ctx_get_current(&previous_) != raw::Result::success || previous_ == context.handle()) return;
    if (previous_ == nullptr && when == When::if_foreign && context.driver.info.cuda.major >= 13) return;
    bound_ = api_.ctx_set_current(context.handle()) == raw::Result::success;
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding() {
    if (bound_) api_.ctx_set_current(previous_);
  }

 private:
  const raw::Driver& api_;
  raw::Context previous_ = nullptr;
  bool bound_ = false;
};

/// For driver and library calls that are not stream work: making handles, planning, loading, releasing.
/// It binds the context and lets those calls pass while this thread is capturing. It checks nothing, so call
/// `require_usable()` first, or in a destructor `driver_is_reachable()`.
class DriverScope {
 public:
  explicit DriverScope(const Context& context, Binding::When when = Binding::When::always) noexcept
      : binding_(context, when) {
    if (this_thread.capture != nullptr) [[unlikely]]
      relax(context);
  }
  DriverScope(const DriverScope&) = delete;
  DriverScope& operator=(const DriverScope&) = delete;
  ~DriverScope() {
    if (relaxed_ != nullptr) [[unlikely]]
      relaxed_->thread_exchange_capture_mode(&mode_);
  }

 private:
  void relax(const Context& context) noexcept;

  Binding binding_;
  const raw::Driver* relaxed_ = nullptr;
  raw::CaptureMode mode_ = raw::CaptureMode::relaxed;
};

/// Owns a driver handle that no pending work depends on, or that the driver itself keeps until that ends.
template <class Handle, auto Destroy>
class Owned {
 public:
  explicit Owned(const Context& context, Handle handle = nullptr) noexcept
      : context_(&context), handle_(handle) {}
  Owned(Owned&& other) noexcept : context_(other.context_), handle_(other.disown()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  /// Calls a function whose first parameter receives the handle. A call that fails may still write there, so
  /// the handle is owned only once it has succeeded. The caller binds the context.
  template <class... Args>
  static Owned create(const Context& context, const raw::Function<raw::Result(Handle*, Args...)>& function,
                      std::type_identity_t<Args>... args) {
    Handle handle = nullptr;
    context.call(function, &handle, args...);
    return Owned(context, handle);
  }
  ~Owned() {
    if (handle_ == nullptr || !driver_is_reachable()) return;
    const DriverScope scope(*context_);
    context_->release(context_->api.*Destroy, handle_);
  }

  [[nodiscard]] Handle get() const noexcept { return handle_; }
  Handle disown() noexcept { return std::exchange(handle_, nullptr); }

 private:
  const Context* context_;
  Handle handle_;
};

using OwnedEvent = Owned<raw::Event, &raw::Driver::event_destroy>;
using OwnedStream = Owned<raw::Stream, &raw::Driver::stream_destroy>;
using OwnedGraph = Owned<raw::Graph, &raw::Driver::graph_destroy>;
using OwnedGraphExec = Owned<raw::GraphExec, &raw::Driver::graph_exec_destroy>;

OwnedEvent make_event(const Context& context, bool timed = false);
OwnedStream make_stream(const Context& context, int priority = 0);

inline raw::Address address_of(const void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace barecuda::detail
