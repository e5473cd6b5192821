#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <vector>

#include "core/order/timeline.hpp"

namespace barecuda::detail {

/// Clean-up that has to wait for work on the device. Each stream's entries are kept in the order in which
/// they fall due, so no call costs more for the work that is still queued.
class Releases {
 public:
  explicit Releases(const Context& context) noexcept : context_(context) {}
  Releases(const Releases&) = delete;
  Releases& operator=(const Releases&) = delete;
  /// Waits for all of them, and runs them.
  ~Releases();

  /// Has `release` run in a `DriverScope` once `after` has finished, which is now if that is empty.
  void add(std::vector<Point> after, std::function<void()> release);
  /// Runs those that are due on a few streams, and the next time on the next few. It does not wait.
  void collect_some() noexcept {
    if (any_.load(std::memory_order_relaxed)) collect_due(resume_at_, 4);
  }
  void collect_all() noexcept {
    if (any_.load(std::memory_order_relaxed)) collect_due(0, SIZE_MAX);
  }

 private:
  struct Entry {
    std::vector<Point> after;
    std::function<void()> release;
  };
  /// The index and tick of the last of `after`.
  using Key = std::pair<std::uint64_t, Tick>;
  using Entries = std::multimap<Key, Entry>;

  void collect_due(std::uint64_t index, std::size_t streams) noexcept;
  /// Takes the first entry of one stream, if that stream has got far enough.
  Entries::node_type take_due(std::uint64_t index);
  static Key key_of(const Entry& entry) noexcept;

  const Context& context_;
  std::atomic<bool> any_ = false;
  CacheLock lock_;
  Entries entries_;
  std::atomic<std::uint64_t> resume_at_ = 0;
};

}  // namespace barecuda::detail
