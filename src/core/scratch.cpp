#include "core/scratch.hpp"

#include "core/buffer.hpp"

namespace barecuda::detail {
namespace {

/// Points to the block but counts its own owners, so that the pool can tell when the tensors have gone.
std::shared_ptr<Buffer> lease_of(const std::shared_ptr<Buffer>& block) {
  return {std::make_shared<std::shared_ptr<Buffer>>(block), block.get()};
}

}  // namespace

std::shared_ptr<Buffer> ScratchPool::reuse(std::size_t bytes, FunctionRef<bool(Resource&)> suits) {
  const std::scoped_lock guard(lock_);
  std::erase_if(blocks_, [](const Block& block) { return block.memory.expired(); });
  Block* best = nullptr;
  std::shared_ptr<Buffer> smallest;
  for (Block& block : blocks_) {
    const auto memory = block.lease.expired() ? block.memory.lock() : nullptr;
    if (!memory || memory->bytes() < bytes || (smallest && smallest->bytes() <= memory->bytes()) ||
        !suits(*memory))
      continue;
    best = &block;
    smallest = memory;
  }
  if (best == nullptr) return nullptr;
  auto lease = lease_of(smallest);
  best->lease = lease;
  return lease;
}

std::shared_ptr<Buffer> ScratchPool::adopt(const std::shared_ptr<Buffer>& block) {
  auto lease = lease_of(block);
  const std::scoped_lock guard(lock_);
  blocks_.push_back({block, lease});
  return lease;
}

std::size_t ScratchPool::bytes() const {
  const std::scoped_lock guard(lock_);
  std::size_t total = 0;
  for (const Block& block : blocks_) {
    if (const auto memory = block.memory.lock()) total += memory->bytes();
  }
  return total;
}

}  // namespace barecuda::detail
