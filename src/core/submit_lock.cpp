#include "core/submit_lock.hpp"

#include <chrono>

namespace barecuda::detail {

void SubmitLock::wait_and_take() {
  using namespace std::chrono_literals;
  std::unique_lock guard(sleep_lock_);
  ++sleepers_;
  // `unlock` has no fence, so it can miss a thread that arrives at that very moment. The first nap is short
  // for that reason; any later release sees the count.
  for (std::chrono::microseconds nap = 100us; !take(); nap = 10ms) released_.wait_for(guard, nap);
  --sleepers_;
}

void SubmitLock::wake_one() noexcept {
  {
    const std::scoped_lock guard(sleep_lock_);
  }
  released_.notify_one();
}

}  // namespace barecuda::detail
