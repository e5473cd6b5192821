#pragma once

#include <barecuda/counters.hpp>

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "core/allocator.hpp"
#include "core/context.hpp"
#include "core/ordering.hpp"
#include "core/submit_lock.hpp"

namespace barecuda::detail {

/// How a host wait passes its time.
enum class Waiting { spin, sleep };

/// What every `Gpu` of one device shares: the lock, the order of work, the pools and the pending releases.
/// Resources own it, so it goes with the last of them.
class Device {
 public:
  static std::shared_ptr<Device> open(const LoadedDriver& driver, const DeviceInfo& info);
  explicit Device(std::shared_ptr<const Context> retained);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Keep a copy to hold the primary context without holding anything else.
  const std::shared_ptr<const Context> shared_context;
  const Context& context = *shared_context;

  /// Covers tracking and submission together, and guards all that follows. Never held for a host wait.
  SubmitLock lock;
  Ordering ordering{context};
  Allocator allocator{context};
  Counters counters;
  std::set<int> peers_asked;  ///< The GPUs whose access to the pool has been settled.

  /// A stream for work that has none of its own. The caller holds the lock.
  Lane& spare_lane();

  /// Whether the host could read the resource, or if `write` overwrite it, without waiting.
  bool idle(const History& history, bool write);
  void wait_until_idle(const History& history, bool write, Waiting waiting);
  void wait(raw::Event event, Waiting waiting) const;
  void wait(Lane& lane, Waiting waiting);
  /// Waits for what has passed the gate so far, on every stream.
  void wait_for_all();

  /// Comes before each wait that the caller asked for. Throws where waiting is barred.
  void count_wait();

  /// Runs `release` once the uses in `history` have finished.
  void retire(const History& history, std::function<void()> release) noexcept;
  /// Runs the releases that are due.
  void collect() {
    if (any_retired_.load(std::memory_order_relaxed)) collect_due();
  }
  /// Waits for all pending releases and frees, then gives pooled memory back.
  void trim();

 private:
  struct Point {
    Lane* lane;
    Tick tick;
  };
  struct Retired {
    std::vector<Point> after;
    std::function<void()> release;
  };

  std::vector<Point> pending(const History& history, bool reads_too);
  void wait(const std::vector<Point>& points, Waiting waiting);
  bool all_finished(const std::vector<Point>& points);
  void collect_due() noexcept;

  OwnedStream spare_stream_{context};
  Lane* spare_lane_ = nullptr;
  std::list<Retired> retired_;
  std::atomic<bool> any_retired_ = false;
};

}  // namespace barecuda::detail
