// Timing work on the device, and waiting for part of a stream.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/stream.hpp>

#include <chrono>
#include <memory>

namespace barecuda {

namespace detail {
struct EventState;
}

/// A point in a stream, for timing and for host waits. Streams need none to share buffers.
/// An immutable shared handle. Recording and waiting are refused inside a capture.
class BARECUDA_API Event {
 public:
  /// Marks the end of what the stream now holds.
  static Event record(const Stream& stream);

  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  /// Whether that work has finished. It never waits.
  [[nodiscard]] bool ready() const;
  /// Blocks until that work has finished.
  void synchronize() const;
  /// Device time from `start` to this event. Waits for both, which must be of one GPU.
  [[nodiscard]] std::chrono::duration<double, std::micro> since(const Event& start) const;

 private:
  friend Stream;
  explicit Event(std::shared_ptr<const detail::EventState> state) noexcept : state_(std::move(state)) {}
  std::shared_ptr<const detail::EventState> state_;
};

}  // namespace barecuda
