#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <vector>

#include "core/device/context.hpp"

namespace barecuda::detail {

/// A device's private stream-ordered pool, where it has pools, and its cache of pinned host blocks.
class Allocator {
 public:
  explicit Allocator(const Context& context) : context_(context) {}
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

  /// Makes the pool, unless it exists or the device has none.
  void open_pool();
  /// Null until then.
  [[nodiscard]] raw::Pool pool() const noexcept { return pool_.load(std::memory_order_acquire); }
  /// On a GPU that shares the host's memory, has the next wait give back most of what lies unused in the
  /// pool.
  void limit_spare(std::uint64_t live_bytes) const;
  [[nodiscard]] std::size_t pooled_bytes() const;

  /// The size that a request for pinned memory is rounded up to.
  static std::size_t pinned_size(std::size_t bytes) noexcept;
  /// Null when the system has no more to pin.
  void* take_pinned(std::size_t size);
  void give_pinned(void* block, std::size_t size) noexcept;

  /// Gives back the pool's unused memory, and with `trim` the cached pinned blocks too. Neither waits.
  void trim_pool() const;
  void trim();
  /// Lets another GPU reach the pool directly. Without that the driver stages a copy through the host.
  void allow_peer(const Context& reader);
  /// The rights of those GPUs, for memory that is mapped outside the pool.
  [[nodiscard]] std::vector<raw::AccessDescriptor> peer_access();

 private:
  using OwnedPool = Owned<raw::Pool, &raw::Driver::mem_pool_destroy>;

  void free_pinned() noexcept;

  const Context& context_;
  CacheLock pool_lock_;  ///< For making the pool, and for `peers_`.
  OwnedPool owned_pool_{context_};
  std::atomic<raw::Pool> pool_ = nullptr;
  std::vector<raw::AccessDescriptor> peers_;
  CacheLock pinned_lock_;
  std::multimap<std::size_t, void*> pinned_;
  std::size_t pinned_bytes_ = 0;
};

}  // namespace barecuda::detail
