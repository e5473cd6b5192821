#pragma once

#include <barecuda/stream.hpp>

#include <future>
#include <thread>

namespace barecuda::test {

/// Keeps a simulated stream from making progress, with a thread blocked in the driver behind it. The
/// simulator runs work on the thread that needs it done, which is how that thread is known to be blocked.
class Stall {
 public:
  /// The thread waits for the stream.
  explicit Stall(const Stream& stream) : Stall(stream, [stream] { stream.synchronize(); }) {}

  /// The thread calls `submit` until the stream's queue is full, and is then blocked inside that call.
  Stall(const Stream& stream, std::function<void()> submit) {
    stream.call_on_host({}, [this] {
      reached_.set_value();
      released_.get_future().wait();
    });
    thread_ = std::jthread([this, submit = std::move(submit)](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++submissions_) submit();
    });
    reached_.get_future().wait();
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() { release(); }

  /// Lets the stream go on, and returns how often `submit` was called.
  int release() {
    if (thread_.request_stop()) {
      released_.set_value();
      thread_.join();
    }
    return submissions_;
  }

 private:
  std::promise<void> reached_;
  std::promise<void> released_;
  int submissions_ = 0;
  std::jthread thread_;
};

}  // namespace barecuda::test
