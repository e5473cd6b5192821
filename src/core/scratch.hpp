#pragma once

#include <barecuda/gpu.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace barecuda::detail {

class Buffer;
class Resource;

/// The memory allocated inside captures. A block whose tensors have all been dropped serves the next request.
/// The graphs own the blocks, so a block goes when the last graph that recorded it does.
class ScratchPool {
 public:
  /// A lease on the smallest free block that `suits` and holds `bytes`; null if there is none.
  std::shared_ptr<Buffer> reuse(std::size_t bytes, FunctionRef<bool(Resource&)> suits);
  /// Enters a new block, and leases it.
  std::shared_ptr<Buffer> adopt(const std::shared_ptr<Buffer>& block);
  /// The size of the blocks that are still alive.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Block {
    std::weak_ptr<Buffer> memory;
    std::weak_ptr<Buffer> lease;
  };
  mutable std::mutex lock_;
  std::vector<Block> blocks_;
};

/// `Gpu::capture_if_any`, sharing scratch memory with the other graphs of `pool`. Their replays write the
/// same blocks, so the gate runs them one after another, and no tensor allocated in `body` may outlive it.
std::optional<Graph> capture_sharing(const Gpu& gpu, ScratchPool& pool, FunctionRef<void()> body);

}  // namespace barecuda::detail
