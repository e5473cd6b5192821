#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "core/thread_state.hpp"

namespace barecuda::detail {

/// A recursive lock that costs one atomic instruction when it is free, since every launch pays for it.
class SubmitLock {
 public:
  void lock() {
    if (owner_.load(std::memory_order_relaxed) == &this_thread) {
      ++depth_;
    } else if (!take()) [[unlikely]] {
      wait_and_take();
    }
  }

  void unlock() noexcept {
    if (depth_ != 0) {
      --depth_;
      return;
    }
    owner_.store(nullptr, std::memory_order_release);
    if (sleepers_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake_one();
  }

 private:
  bool take() noexcept {
    const ThreadState* nobody = nullptr;
    return owner_.compare_exchange_strong(nobody, &this_thread, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }
  void wait_and_take();
  void wake_one() noexcept;

  std::atomic<const ThreadState*> owner_ = nullptr;
  int depth_ = 0;  ///< Beyond the first hold.
  std::atomic<int> sleepers_ = 0;
  std::mutex sleep_lock_;
  std::condition_variable released_;
};

}  // namespace barecuda::detail
