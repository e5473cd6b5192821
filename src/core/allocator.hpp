#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include "core/context.hpp"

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

  void trim();

 private:
  void free_pinned() noexcept;

  const Context& context_;
  Owned<raw::Pool, &raw::Driver::mem_pool_destroy> pool_{context_};
  std::mutex pinned_lock_;
  std::multimap<std::size_t, void*> pinned_;
  std::size_t pinned_bytes_ = 0;
};

}  // namespace barecuda::detail
