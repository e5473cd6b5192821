#pragma once

#include <barecuda/counters.hpp>

#include <atomic>
#include <memory>

#include "core/device/context.hpp"
#include "core/memory/allocator.hpp"
#include "core/order/ordering.hpp"
#include "core/order/releases.hpp"

namespace barecuda::detail {

/// What every `Gpu` of one device shares: the order of work, the pools and the pending releases.
/// Resources own it, so it goes with the last of them.
class Device {
 public:
  static std::shared_ptr<Device> open(const LoadedDriver& driver, const DeviceInfo& info);
  explicit Device(std::shared_ptr<const Context> retained);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const std::shared_ptr<const Context> shared_context;
  const Context& context = *shared_context;
  Ordering ordering{context};
  Allocator allocator{context};
  Releases releases{context};

  /// Waits for what has passed the gate so far, on every stream.
  void wait_for_all();
  /// Waits for all pending releases and frees, then gives unused memory back.
  void trim();

  /// Comes before each wait that the caller asked for. Throws where waiting is barred.
  void count_wait();
  void count_jit() noexcept { ++jit_compiles_; }
  void count_allocated(std::size_t bytes) noexcept;
  void count_freed(std::size_t bytes) noexcept { live_bytes_ -= bytes; }
  [[nodiscard]] Counters counters();

 private:
  // The counters that are not about submissions, which `ordering` has.
  alignas(64) std::atomic<std::uint64_t> live_bytes_ = 0;
  std::atomic<std::uint64_t> peak_bytes_ = 0;
  std::atomic<std::uint64_t> waits_ = 0;
  std::atomic<std::uint64_t> jit_compiles_ = 0;
};

/// A native stream and its timeline.
class StreamState {
 public:
  StreamState(std::shared_ptr<Device> owner, OwnedStream owned);
  StreamState(std::shared_ptr<Device> owner, raw::Stream borrowed);
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState();

 private:
  std::shared_ptr<Device> device_;
  OwnedStream owned_;

 public:
  Timeline& timeline;
};

}  // namespace barecuda::detail
