#include "core/order/locks.hpp"

#include <chrono>

namespace barecuda::detail {
namespace {

/// Spins for about as long as a launch takes, which is cheaper than sleeping if the wait is for one.
template <class Ready>
bool spin_briefly(const Ready& ready) noexcept {
  using namespace std::chrono;
  const auto end = steady_clock::now() + 10us;
  while (!ready()) {
    if (steady_clock::now() > end) return false;
  }
  return true;
}

}  // namespace

void SpinLock::wait_and_take() noexcept {
  using namespace std::chrono_literals;
  const auto take = [&] {
    return !taken_.load(std::memory_order_relaxed) && !taken_.exchange(true, std::memory_order_acquire);
  };
  // If spinning fails, the holder has lost its core. Only sleeping helps one of a lower priority to get it.
  for (int round = 0; !spin_briefly(take); ++round) {
    if (round < 8) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(20us);
    }
  }
}

void Progress::sleep_until(std::uint64_t wanted) noexcept {
  const auto reached = [&] { return value_.load() >= wanted; };
  if (spin_briefly(reached)) return;
  std::unique_lock guard(sleep_lock_);
  ++sleepers_;
  // `advance_to` has no fence, which every launch would pay for, so it can miss a thread that arrives at that
  // very moment. The first nap is short for that reason; any later advance sees the count.
  using namespace std::chrono_literals;
  for (std::chrono::microseconds nap = 50us; !reached(); nap = 10ms) advanced_.wait_for(guard, nap);
  --sleepers_;
}

void Progress::wake_all() noexcept {
  const std::scoped_lock guard(sleep_lock_);
  advanced_.notify_all();
}

void TicketLock::lock() noexcept {
  if (try_lock()) return;
  serving_.wait_for(next_ticket_++);
  owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  ++depth_;
}

bool TicketLock::try_lock() noexcept {
  if (owner_.load(std::memory_order_relaxed) != std::this_thread::get_id()) {
    std::uint64_t ticket = serving_.value();
    if (!next_ticket_.compare_exchange_strong(ticket, ticket + 1)) return false;
    owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  ++depth_;
  return true;
}

void TicketLock::unlock() noexcept {
  if (--depth_ != 0) return;
  owner_.store({}, std::memory_order_relaxed);
  serving_.advance_to(serving_.value() + 1);
}

}  // namespace barecuda::detail
