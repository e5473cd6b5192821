#pragma once

#include <barecuda/gpu.hpp>

#include <cstddef>
#include <memory>
#include <optional>

namespace barecuda::detail {

class Buffer;

/// The memory allocated inside captures. A block whose tensors have all been dropped serves the next request.
/// The graphs own the blocks, so a block goes when the last graph that recorded it does.
class ScratchPool {
 public:
  /// Names a branch of the capture in progress. Null is none.
  using Branch = const void*;

  ScratchPool();

  /// A lease on the smallest free block that holds `bytes`; null if there is none. A block that another
  /// branch has used is left to that one, since sharing it would chain the two together.
  std::shared_ptr<Buffer> reuse(std::size_t bytes, Branch branch, FunctionRef<Branch(const Buffer&)> user_of);
  /// Enters a new block, and leases it.
  std::shared_ptr<Buffer> adopt(const std::shared_ptr<Buffer>& block);
  /// Comes before each capture, to which the branches of the last mean nothing.
  void forget_branches();
  /// Leaves the free blocks to the graphs that have them now. They still count in `bytes`.
  void stop_sharing();
  /// The size of the blocks that are still alive.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct State;
  class Lease;
  std::shared_ptr<State> state_;  ///< A lease may outlive the pool, as a graph's output does.
};

/// `Gpu::capture_if_any`, sharing scratch memory with the other graphs of `pool`. Their replays write the
/// same blocks, so the gate runs them one after another, and no tensor allocated in `body` may outlive it.
std::optional<Graph> capture_sharing(const Gpu& gpu, ScratchPool& pool, FunctionRef<void()> body);

}  // namespace barecuda::detail
