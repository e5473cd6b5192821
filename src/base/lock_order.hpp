#pragma once

#include <mutex>

namespace barecuda::detail {

/// The lock order, outermost first: a thread may wait for a lock only while it holds none of a later rank.
/// Builds without NDEBUG, the sanitizer builds among them, abort when a thread breaks it.
enum class Rank {
  /// A `GraphCache`'s, which is held while the application's body is captured.
  graph_cache,
  /// A device's, which is held while a body of `Stream::enqueue` runs. Bodies nest, so it may be held twice.
  enqueue,
  /// A submission's turn on its stream. Nothing that holds one passes the gate.
  stream,
  /// Any table or cache, in any layer. They may nest; ThreadSanitizer checks that they do so in one order.
  cache,
  /// Held to record one stream's next event.
  fences,
  /// The bookkeeping of a device or a stream. It is never held across a call into the driver.
  books,
};

#ifdef NDEBUG
inline void check_rank(Rank /*rank*/) noexcept {}
inline void note_held(Rank /*rank*/) noexcept {}
inline void note_released(Rank /*rank*/) noexcept {}
#else
/// Aborts unless the calling thread may now wait for a lock of this rank.
void check_rank(Rank rank) noexcept;
void note_held(Rank rank) noexcept;
void note_released(Rank rank) noexcept;
#endif

/// A lock with a place in the order.
template <Rank Place, class Lock = std::mutex>
class Ranked {
 public:
  void lock() {
    check_rank(Place);
    lock_.lock();
    note_held(Place);
  }
  bool try_lock() {
    if (!lock_.try_lock()) return false;
    note_held(Place);
    return true;
  }
  void unlock() noexcept {
    note_released(Place);
    lock_.unlock();
  }

 private:
  Lock lock_;
};

using CacheLock = Ranked<Rank::cache>;

}  // namespace barecuda::detail
