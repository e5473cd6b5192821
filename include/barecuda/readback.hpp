// A download that does not block.
#pragma once

#include <barecuda/pinned.hpp>
#include <barecuda/tensor_view.hpp>

#include <coroutine>
#include <span>
#include <thread>
#include <type_traits>

namespace barecuda {

/// A download that does not block, into pooled pinned memory: poll it, wait for it, or `co_await` it.
/// Made inside a capture, each replay refreshes it. Move-only, and safe to drop while it is in flight.
template <class T>
class Readback {
 public:
  /// Enqueues the copy of `source`, and returns at once.
  Readback(const Stream& stream, const TensorView<const T>& source)
      : buffer_(PinnedBuffer<T>::uninitialized(stream, source.size())) {
    source.copy_to(stream, buffer_);
  }

  /// Whether `get()` would return without waiting.
  [[nodiscard]] bool ready() const { return buffer_.ready(); }
  /// Waits for the copy. The elements are in row-major order, and live as long as this object.
  [[nodiscard]] std::span<const T> get() const& { return buffer_.read(); }
  void get() const&& = delete;

  /// Gives what `get()` does. A coroutine that has to suspend resumes on a new thread, where it may use
  /// barecuda freely; hop to your own executor from there.
  auto operator co_await() const& noexcept { return Awaiter{this}; }
  void operator co_await() const&& = delete;

 private:
  struct Awaiter {
    const Readback* readback;
    [[nodiscard]] bool await_ready() const { return readback->ready(); }
    void await_suspend(std::coroutine_handle<> coroutine) const {
      std::thread([awaited = readback, coroutine] {
        try {
          (void)awaited->get();
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
          // await_resume throws it again, inside the coroutine.
        }
        coroutine.resume();
      }).detach();
    }
    [[nodiscard]] std::span<const T> await_resume() const { return readback->get(); }
  };

  PinnedBuffer<T> buffer_;
};

/// Deduces the element type, so that `Readback(gpu, tensor)` needs no template argument.
template <class T>
Readback(const Stream&, const TensorView<T>&) -> Readback<std::remove_const_t<T>>;

}  // namespace barecuda
