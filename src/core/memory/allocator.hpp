#pragma once

#include <cstddef>
#include <map>
#include <set>

#include "core/device/context.hpp"

namespace barecuda::detail {

/// A device's private stream-ordered pool, where it has pools, and its cache of pinned host blocks.
class Allocator {
 public:
  explicit Allocator(const Context& context);
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

  /// Null on a device without pools.
  [[nodiscard]] raw::Pool pool() const noexcept { return pool_.get(); }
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

 private:
  using OwnedPool = Owned<raw::Pool, &raw::Driver::mem_pool_destroy>;

  void free_pinned() noexcept;

  const Context& context_;
  OwnedPool pool_{context_};
  CacheLock peers_lock_;
  std::set<int> peers_asked_;
  CacheLock pinned_lock_;
  std::multimap<std::size_t, void*> pinned_;
  std::size_t pinned_bytes_ = 0;
};

}  // namespace barecuda::detail
