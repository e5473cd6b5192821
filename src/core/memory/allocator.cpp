#include "core/memory/allocator.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {
constexpr std::size_t pinned_granule = std::size_t{2} << 20U;
constexpr std::size_t pinned_cache_limit = std::size_t{256} << 20U;
/// The pool of an integrated GPU keeps this fraction of the memory to spare: 256 MiB on a Jetson with 8 GiB.
constexpr std::size_t integrated_spare_divisor = 32;
}  // namespace

void Allocator::open_pool() {
  const std::scoped_lock guard(pool_lock_);
  if (pool() != nullptr || !context_.info.memory_pools) return;
  const DriverScope scope(context_);
  const raw::PoolProperties properties{.location = {.id = context_.info.ordinal}};
  raw::Pool handle = nullptr;
  context_.check(context_.attempt(context_.api.mem_pool_create, &handle, &properties),
                 context_.api.mem_pool_create.name, "Options::plain_memory does without a pool");
  OwnedPool made(context_, handle);
  // By default a pool empties at every wait, which makes the next allocation fifty times as slow.
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  context_.call(context_.api.mem_pool_set_attribute, handle, raw::PoolAttribute::release_threshold, &keep);
  if (!peers_.empty()) context_.call(context_.api.mem_pool_set_access, handle, peers_.data(), peers_.size());
  owned_pool_ = std::move(made);
  pool_.store(handle, std::memory_order_release);
}

void Allocator::limit_spare(std::uint64_t live_bytes) const {
  if (!context_.info.integrated || pool() == nullptr) return;
  const DriverScope scope(context_);
  std::uint64_t keep = live_bytes + context_.info.memory_bytes / integrated_spare_divisor;
  context_.call(context_.api.mem_pool_set_attribute, pool(), raw::PoolAttribute::release_threshold, &keep);
}

Allocator::~Allocator() {
  if (driver_is_reachable()) free_pinned();
}

std::size_t Allocator::pooled_bytes() const {
  std::uint64_t bytes = 0;
  if (pool() != nullptr) {
    context_.call(context_.api.mem_pool_get_attribute, pool(), raw::PoolAttribute::reserved_mem_current,
                  &bytes);
  }
  return bytes;
}

std::size_t Allocator::pinned_size(std::size_t bytes) noexcept {
  if (bytes <= pinned_granule) return std::bit_ceil(std::max<std::size_t>(bytes, 4096));
  return (bytes + pinned_granule - 1) / pinned_granule * pinned_granule;
}

void* Allocator::take_pinned(std::size_t size) {
  {
    const std::scoped_lock guard(pinned_lock_);
    if (const auto cached = pinned_.extract(size)) {
      pinned_bytes_ -= size;
      return cached.mapped();
    }
  }
  const DriverScope scope(context_);
  void* block = nullptr;
  const raw::Result result =
      context_.attempt(context_.api.mem_host_alloc, &block, size, raw::host_alloc_portable);
  if (result == raw::Result::out_of_memory) return nullptr;
  context_.check(result, context_.api.mem_host_alloc.name);
  return block;
}

void Allocator::give_pinned(void* block, std::size_t size) noexcept {
  or_log([&] {
    const std::scoped_lock guard(pinned_lock_);
    if (pinned_bytes_ + size > pinned_cache_limit) return;
    pinned_.emplace(size, block);
    pinned_bytes_ += size;
    block = nullptr;
  });
  if (block != nullptr) context_.release(context_.api.mem_free_host, block);
}

void Allocator::free_pinned() noexcept {
  std::multimap<std::size_t, void*> blocks;
  {
    const std::scoped_lock guard(pinned_lock_);
    blocks.swap(pinned_);
    pinned_bytes_ = 0;
  }
  const DriverScope scope(context_);
  for (const auto& entry : blocks) context_.release(context_.api.mem_free_host, entry.second);
}

void Allocator::trim() {
  free_pinned();
  trim_pool();
}

void Allocator::allow_peer(const Context& reader) {
  const raw::AccessDescriptor access{.location = {.id = reader.info.ordinal}};
  const std::scoped_lock guard(pool_lock_);
  if (std::ranges::any_of(peers_, [&](const auto& peer) { return peer.location.id == access.location.id; }))
    return;
  const DriverScope scope(context_);
  int possible = 0;
  context_.call(context_.api.device_can_access_peer, &possible, reader.info.ordinal, context_.info.ordinal);
  if (possible == 0) return;
  if (pool() != nullptr) context_.call(context_.api.mem_pool_set_access, pool(), &access, 1);
  peers_.push_back(access);
}

std::vector<raw::AccessDescriptor> Allocator::peer_access() {
  const std::scoped_lock guard(pool_lock_);
  return peers_;
}

void Allocator::trim_pool() const {
  const DriverScope scope(context_);
  if (pool() != nullptr) context_.call(context_.api.mem_pool_trim_to, pool(), 0);
}

}  // namespace barecuda::detail
