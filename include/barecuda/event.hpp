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
  static Event record(const Stream& stream);

  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  [[nodiscard]] bool ready() const;
  void synchronize() const;
  /// Device time from `start` to this event. Waits for both.
  [[nodiscard]] std::chrono::duration<double, std::micro> since(const Event& start) const;

 private:
  friend Stream;
  explicit Event(std::shared_ptr<const detail::EventState> state) noexcept : state_(std::move(state)) {}
  std::shared_ptr<const detail::EventState> state_;
};

}  // namespace barecuda
