#include "core/graph/scratch.hpp"

#include <map>
#include <vector>

#include "core/memory/buffer.hpp"

namespace barecuda::detail {

struct ScratchPool::State {
  /// By the branch that used the block, as far as that has been asked, and then by size.
  using Free = std::multimap<std::pair<std::uintptr_t, std::size_t>, std::weak_ptr<Buffer>>;
  struct Block {
    std::weak_ptr<Buffer> memory;
    std::size_t bytes;
  };

  /// The smallest entry of that branch that holds `bytes`, or the end.
  Free::iterator smallest(Branch branch, std::size_t bytes) {
    const auto found = free.lower_bound({address_of(branch), bytes});
    return found != free.end() && found->first.first == address_of(branch) ? found : free.end();
  }

  CacheLock lock;
  Free free;
  std::vector<Block> all;
};

/// Points to a block but counts its own owners, and frees the block for reuse when they have all gone. It
/// keeps the block's entry meanwhile, so that putting that back cannot fail.
class ScratchPool::Lease {
 public:
  static std::shared_ptr<Buffer> of(const std::shared_ptr<State>& pool,
                                    const std::shared_ptr<Buffer>& block) {
    return {std::make_shared<Lease>(pool, block), block.get()};
  }
  Lease(const std::shared_ptr<State>& pool, const std::shared_ptr<Buffer>& block)
      : pool_(pool), block_(block) {
    State::Free alone{{{0, block->bytes()}, block}};
    entry_ = alone.extract(alone.begin());
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    const auto pool = pool_.lock();
    if (!pool || !driver_is_reachable()) return;
    const std::scoped_lock guard(pool->lock);
    pool->free.insert(std::move(entry_));
  }

 private:
  std::weak_ptr<State> pool_;
  std::shared_ptr<Buffer> block_;
  State::Free::node_type entry_;
};

ScratchPool::ScratchPool() : state_(std::make_shared<State>()) {}

std::shared_ptr<Buffer> ScratchPool::reuse(std::size_t bytes, Branch branch,
                                           FunctionRef<Branch(const Buffer&)> user_of) {
  for (;;) {
    std::shared_ptr<Buffer> block;  // Dropped after the lock, in case its last graph has just gone.
    std::unique_lock guard(state_->lock);
    const auto none = state_->free.end();
    auto best = state_->smallest(nullptr, bytes);
    if (const auto own = state_->smallest(branch, bytes);
        own != none && (best == none || own->first.second <= best->first.second)) {
      best = own;
    }
    if (best == none) return nullptr;
    auto entry = state_->free.extract(best);
    block = entry.mapped().lock();
    if (!block) continue;
    const Branch user = user_of(*block);
    if (user == nullptr || user == branch) {
      guard.unlock();
      return Lease::of(state_, block);
    }
    entry.key().first = address_of(user);
    state_->free.insert(std::move(entry));
  }
}

std::shared_ptr<Buffer> ScratchPool::adopt(const std::shared_ptr<Buffer>& block) {
  {
    const std::scoped_lock guard(state_->lock);
    state_->all.push_back({block, block->bytes()});
  }
  return Lease::of(state_, block);
}

void ScratchPool::forget_branches() {
  const std::scoped_lock guard(state_->lock);
  State::Free& free = state_->free;
  std::erase_if(free, [](const auto& entry) { return entry.second.expired(); });
  while (!free.empty() && free.rbegin()->first.first != 0) {
    auto entry = free.extract(std::prev(free.end()));
    entry.key().first = 0;
    free.insert(std::move(entry));
  }
}

void ScratchPool::stop_sharing() {
  const std::scoped_lock guard(state_->lock);
  state_->free.clear();
}

std::size_t ScratchPool::bytes() const {
  const std::scoped_lock guard(state_->lock);
  std::erase_if(state_->all, [](const State::Block& block) { return block.memory.expired(); });
  std::size_t total = 0;
  for (const State::Block& block : state_->all) total += block.bytes;
  return total;
}

}  // namespace barecuda::detail
