#pragma once

#include <barecuda/gpu.hpp>

#include <map>
#include <memory>
#include <mutex>

#include "core/device.hpp"
#include "loader/libraries.hpp"

namespace barecuda::detail {

class Tracer;

/// State that an upper layer hangs on a `Gpu`. It may own tensors, modules and plans, but never a `Gpu` or
/// `Stream`, which would keep itself alive. It does its own locking.
class Slot {
 public:
  Slot() = default;
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  virtual ~Slot() = default;
  /// Called by `Gpu::trim()`.
  virtual void trim() {}
};

/// A native stream and its lane.
class StreamState {
 public:
  StreamState(std::shared_ptr<Device> owner, OwnedStream owned);
  StreamState(std::shared_ptr<Device> owner, raw::Stream borrowed);
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState();

  [[nodiscard]] Lane& lane() const noexcept { return *lane_; }

 private:
  std::shared_ptr<Device> device_;
  OwnedStream owned_;
  Lane* lane_;
};

/// What the copies of one `Gpu` and its streams share.
class GpuState {
 public:
  GpuState(std::shared_ptr<Device> owner, Profile checked_profile, Options run_options);
  GpuState(const GpuState&) = delete;
  GpuState& operator=(const GpuState&) = delete;
  ~GpuState();

  const std::shared_ptr<Device> device;
  const Context& context = device->context;
  const Profile profile;
  const Options options;
  const std::shared_ptr<StreamState> own_stream;
  const std::unique_ptr<Tracer> tracer;  ///< Null unless the options ask for tracing.

  [[nodiscard]] Waiting waiting() const noexcept {
    return options.sleeping_waits ? Waiting::sleep : Waiting::spin;
  }

  /// Loads and preflights on first use. The reference lives as long as this state.
  const LoadedLibrary& library(Library which);

  /// This `Gpu`'s one `T`, a `Slot` that is made from `args` on first use.
  template <class T, class... Args>
  T& slot(Args&&... args) {
    static constinit char key = 0;
    const std::scoped_lock guard(slot_lock_);
    std::unique_ptr<Slot>& entry = slots_[&key];
    if (!entry) entry = std::make_unique<T>(std::forward<Args>(args)...);
    return static_cast<T&>(*entry);
  }
  void trim_slots();

 private:
  std::mutex library_lock_;
  std::map<Library, LoadedLibrary> libraries_;
  std::recursive_mutex slot_lock_;
  std::map<const void*, std::unique_ptr<Slot>> slots_;
};

}  // namespace barecuda::detail
