#include "ops/frame/workspace.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <utility>

#include "core/core.hpp"

namespace barecuda::frame {

/// Idle blocks, each kept for the stream that used it last. Giving one to another stream would be correct,
/// since the gate orders work by its buffers, but would make unrelated streams wait for each other.
class WorkspaceCache : public detail::Slot {
 public:
  /// Larger blocks come from the pool each time. Their kernels take far longer than that does.
  static constexpr std::size_t largest_bytes = std::size_t{16} << 20U;

  /// An empty view if there is no such block.
  AnyView take(NativeStream stream, std::size_t bytes) {
    const std::scoped_lock guard(lock_);
    const auto found = std::ranges::find_if(
        idle_, [&](const Idle& idle) { return idle.stream == stream && idle.block.size() == bytes; });
    return found == idle_.end() ? AnyView() : std::exchange(*found, {}).block;
  }

  void keep(NativeStream stream, AnyView block) noexcept {
    Idle evicted;  // It is freed after the lock is released.
    const std::scoped_lock guard(lock_);
    Idle& oldest = *std::ranges::min_element(idle_, {}, &Idle::since);
    evicted = std::exchange(oldest, {stream, std::move(block), ++clock_});
  }

  void trim() override {
    Blocks evicted;
    const std::scoped_lock guard(lock_);
    evicted.swap(idle_);
  }

 private:
  struct Idle {
    NativeStream stream = nullptr;
    AnyView block;
    std::uint64_t since = 0;
  };
  using Blocks = std::array<Idle, 32>;

  std::mutex lock_;
  Blocks idle_;
  std::uint64_t clock_ = 0;
};

Workspace::Workspace(const Stream& stream, DType type, const Shape& shape) {
  const std::size_t element = size_of(type);
  if (shape.size() == 0 || shape.size() > WorkspaceCache::largest_bytes / element ||
      stream.gpu().capturing()) {
    view_ = AnyView::uninitialized(stream, type, shape);
    return;
  }
  // Sizes are rounded up to a power of two, so that a length that grows with each step seldom needs another.
  const std::size_t bytes = std::bit_ceil(std::max<std::size_t>(shape.size() * element, 4096));
  cache_ = &detail::state_of(stream).slot<WorkspaceCache>();
  stream_ = stream.native();
  block_ = cache_->take(stream_, bytes);
  if (block_.empty()) block_ = AnyView::uninitialized(stream, DType::u8, {bytes});
  view_ = detail::Internals::retype(block_, {type, static_cast<std::uint32_t>(element)}, shape);
}

Workspace::~Workspace() {
  if (cache_ != nullptr) cache_->keep(stream_, std::move(block_));
}

}  // namespace barecuda::frame
