// Queues of device work, which are ordered against each other by the buffers that they touch.
#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/export.hpp>
#include <barecuda/use.hpp>

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>

struct CUstream_st;

namespace barecuda {

/// The same type as `CUstream` and `cudaStream_t`.
using NativeStream = CUstream_st*;

class Event;
class Gpu;

namespace detail {
class GpuState;
class StreamState;
struct Internals;
}  // namespace detail

/// Waiting blocks of a `high` stream go onto the GPU before those of a `normal` one. Running blocks are not
/// interrupted.
enum class Priority { normal, high };

/// An ordered queue of device work. Work on different streams is ordered by the buffers that it touches, as
/// if it ran in the order in which it was enqueued; reads never wait for reads.
/// A shared handle that is never null, usable from any thread.
class BARECUDA_API Stream {
 public:
  /// A new stream, which never waits for the legacy default stream. It keeps its `Gpu` open.
  static Stream create(const Gpu& gpu, Priority priority = Priority::normal);
  /// Wraps another framework's stream on this device's primary context. It must outlive every copy of the
  /// result. Work is refused while its owner is capturing it.
  static Stream borrow(const Gpu& gpu, NativeStream native);

  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  ~Stream() = default;

  /// @{
  /// Enqueues work of your own, such as a call to a library, that touches the buffers in `uses`. It binds the
  /// context, orders this stream after conflicting work on others, gives the buffers to a capture in
  /// progress, then calls `submit` with the native stream to use. `label` names the work in traces.
  ///
  /// On one device, only one `submit` runs at a time. Other threads' work waits for it only if that work is
  /// on this stream or conflicts with `uses`. `submit` may enqueue more, but a wait inside it is refused. An
  /// exception from it passes through, and fails a capture in progress.
  void enqueue(std::span<const Use> uses, detail::FunctionRef<void(NativeStream)> submit,
               const char* label = "library call") const;
  void enqueue(std::initializer_list<Use> uses, detail::FunctionRef<void(NativeStream)> submit,
               const char* label = "library call") const {
    enqueue(std::span(uses.begin(), uses.size()), submit, label);
  }
  /// @}

  /// @{
  /// Runs `function` on a driver thread once earlier work here, and conflicting work on `uses`, has finished;
  /// later work waits for it. A capture records it. It must neither call CUDA nor drop a tensor, and an
  /// exception from it goes to the log hook. It is destroyed later, on one of the application's threads: by a
  /// later callback, by `Gpu::trim()` or with the `Gpu`, which it therefore should not own.
  void call_on_host(std::span<const Use> uses, std::function<void()> function) const;
  void call_on_host(std::initializer_list<Use> uses, std::function<void()> function) const {
    call_on_host(std::span(uses.begin(), uses.size()), std::move(function));
  }
  /// @}

  /// Blocks until everything enqueued so far has finished. Refused inside a capture.
  void synchronize() const;
  /// Makes later work on this stream wait for the event, without blocking the host. Refused in a capture.
  void wait(const Event& event) const;

  /// The driver's handle, for work that barecuda neither orders nor records. Refused inside a capture.
  [[nodiscard]] NativeStream native() const;
  /// The `Gpu` that it was made for.
  [[nodiscard]] Gpu gpu() const;

  /// Whether both are copies of one handle.
  friend bool operator==(const Stream& a, const Stream& b) noexcept { return a.state_ == b.state_; }

 private:
  friend detail::Internals;
  Stream(std::shared_ptr<detail::GpuState> gpu, std::shared_ptr<detail::StreamState> state) noexcept
      : gpu_(std::move(gpu)), state_(std::move(state)) {}

  std::shared_ptr<detail::GpuState> gpu_;
  std::shared_ptr<detail::StreamState> state_;
};

}  // namespace barecuda
