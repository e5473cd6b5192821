// `Gpu`, where every program starts: it opens a device, and captures graphs.
#pragma once

#include <barecuda/counters.hpp>
#include <barecuda/device_info.hpp>
#include <barecuda/error.hpp>
#include <barecuda/extent.hpp>
#include <barecuda/graph.hpp>
#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>
#include <barecuda/stream.hpp>

#include <cstddef>
#include <optional>

namespace barecuda {

/// How much device memory is free, and how much barecuda holds.
struct MemoryInfo {
  std::size_t free_bytes = 0;    ///< What is free on the whole device, which other processes share.
  std::size_t pooled_bytes = 0;  ///< Held by barecuda's pool, live tensors included.
};

/// One GPU under one `Profile`, with a stream of its own to which it converts. It retains the device's
/// primary context, and never resets or synchronises it. Tensors may pass between `Gpu`s of the same device.
/// A shared handle that is never null, usable from any thread and destructible in any order.
class BARECUDA_API Gpu {
 public:
  /// Loads the driver, and checks the profile and the options against it and the device. It throws what
  /// `probe()` reports, with `is_device_unavailable()` where there is simply no GPU.
  static Gpu open(Extent ordinal, const Profile& profile, const Options& options = {});

  /// Lets a `Gpu` be passed wherever a `Stream` is wanted.
  operator const Stream&() const noexcept { return stream_; }
  /// The stream that it opened with. `Stream::create` makes more.
  [[nodiscard]] const Stream& stream() const noexcept { return stream_; }

  /// The device's properties.
  [[nodiscard]] const DeviceInfo& info() const noexcept;
  /// Which driver was loaded.
  [[nodiscard]] const DriverInfo& driver() const noexcept;
  /// The profile that it opened with, which cannot change.
  [[nodiscard]] const Profile& profile() const noexcept;
  /// The options that it opened with.
  [[nodiscard]] const Options& options() const noexcept;

  /// Records all that the calling thread enqueues on this device while `body` runs; none of it runs now.
  /// Other threads carry on unrecorded. Each stream that `body` uses becomes a branch of the graph.
  /// An exception from `body` passes through. Recording nothing is an error.
  [[nodiscard]] Graph capture(detail::FunctionRef<void()> body) const;
  /// The same, with no value when nothing was recorded.
  [[nodiscard]] std::optional<Graph> capture_if_any(detail::FunctionRef<void()> body) const;
  /// Whether the calling thread is inside a capture on this device.
  [[nodiscard]] bool capturing() const noexcept;

  /// Loads a library and checks its symbols now, rather than at first use. Throws `forbidden` if the profile
  /// does not allow it.
  LibraryInfo prepare(Library library) const;  // NOLINT(modernize-use-nodiscard)

  /// Waits for this `Gpu`'s own stream, not for the whole device.
  void synchronize() const { stream_.synchronize(); }
  /// Waits for all of barecuda's work on the device, then gives unused device and pinned memory back to the
  /// driver. Refused inside a capture.
  void trim() const;
  /// Asks the driver how much memory is free, without waiting for any work.
  [[nodiscard]] MemoryInfo memory() const;
  /// Totals for the device, whichever of its `Gpu`s did the work.
  [[nodiscard]] Counters counters() const;
  /// The first fatal fault, if there was one. Every later call on this device throws it.
  [[nodiscard]] std::optional<Error> health() const;

 private:
  friend detail::Internals;
  explicit Gpu(const Stream& stream) noexcept : stream_(stream) {}
  Stream stream_;
};

}  // namespace barecuda
