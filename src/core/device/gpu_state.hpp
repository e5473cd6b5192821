#pragma once

#include <barecuda/gpu.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "core/device/context.hpp"
#include "loader/libraries.hpp"

namespace barecuda::detail {

class Device;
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

 private:
  friend class GpuState;
  const void* key_ = nullptr;
  Slot* older_ = nullptr;
};

/// What the copies of one `Gpu` and its streams share.
class GpuState {
 public:
  GpuState(std::shared_ptr<Device> owner, Profile checked_profile, Options run_options);
  GpuState(const GpuState&) = delete;
  GpuState& operator=(const GpuState&) = delete;
  ~GpuState();

  const std::shared_ptr<Device> device;
  const Context& context;
  const Profile profile;
  const Options options;
  const std::shared_ptr<StreamState> own_stream;
  const std::unique_ptr<Tracer> tracer;  ///< Null unless the options ask for tracing.

  [[nodiscard]] Waiting waiting() const noexcept {
    return options.sleeping_waits ? Waiting::sleep : Waiting::spin;
  }
  /// Keep a copy to hold the primary context without holding anything else.
  [[nodiscard]] const std::shared_ptr<const Context>& shared_context() const noexcept;
  /// The pool that tensors come from; null if they come from plain memory.
  [[nodiscard]] raw::Pool pool() const noexcept;
  void count_jit() const noexcept;

  /// Loads and preflights on first use. The reference lives as long as this state.
  const LoadedLibrary& library(Library which);

  /// This `Gpu`'s one `T`, a `Slot` that is made from `args` on first use. No lock is taken, so threads that
  /// race may each make one; all of them get the first.
  template <class T, class... Args>
  T& slot(Args&&... args) {
    static constinit char key = 0;
    Slot* found = find_slot(&key, newest_slot_.load(std::memory_order_acquire));
    if (found == nullptr) [[unlikely]]
      found = add_slot(&key, std::make_unique<T>(std::forward<Args>(args)...));
    return static_cast<T&>(*found);
  }
  void trim_slots();

 private:
  struct LibraryEntry {
    CacheLock lock;
    std::optional<LoadedLibrary> loaded;
  };

  static Slot* find_slot(const void* key, Slot* slot) noexcept {
    while (slot != nullptr && slot->key_ != key) slot = slot->older_;
    return slot;
  }
  Slot* add_slot(const void* key, std::unique_ptr<Slot> made) noexcept;

  CacheLock libraries_lock_;
  std::map<Library, LibraryEntry> libraries_;
  std::atomic<Slot*> newest_slot_ = nullptr;
};

}  // namespace barecuda::detail
