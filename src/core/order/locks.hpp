#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace barecuda::detail {

/// For sections of a few dozen instructions, which every launch pays for: one atomic instruction when free.
class SpinLock {
 public:
  void lock() noexcept {
    if (taken_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_and_take();
  }
  void unlock() noexcept { taken_.store(false, std::memory_order_release); }

 private:
  void wait_and_take() noexcept;

  std::atomic<bool> taken_ = false;
};

/// A number that only rises, and that threads can sleep on.
class Progress {
 public:
  [[nodiscard]] std::uint64_t value() const noexcept { return value_.load(std::memory_order_acquire); }
  void wait_for(std::uint64_t wanted) noexcept {
    if (value() < wanted) [[unlikely]]
      sleep_until(wanted);
  }
  /// One thread at a time.
  void advance_to(std::uint64_t reached) noexcept {
    value_.store(reached, std::memory_order_release);
    if (sleepers_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake_all();
  }

 private:
  void sleep_until(std::uint64_t wanted) noexcept;
  void wake_all() noexcept;

  std::atomic<std::uint64_t> value_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex sleep_lock_;
  std::condition_variable advanced_;
};

/// A recursive lock that serves threads in the order in which they came. It is for sections that may block in
/// the driver, where a thread that takes an ordinary mutex again at once would starve the others.
class TicketLock {
 public:
  void lock() noexcept;
  bool try_lock() noexcept;
  void unlock() noexcept;

 private:
  std::atomic<std::uint64_t> next_ticket_ = 0;
  Progress serving_;
  std::atomic<std::thread::id> owner_{};
  int depth_ = 0;
};

}  // namespace barecuda::detail
