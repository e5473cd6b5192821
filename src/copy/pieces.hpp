#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "copy/stage_pool.hpp"

namespace barecuda::detail {

/// Hands out the pieces of one transfer to the threads that move them.
class Pieces {
 public:
  /// Copying this many bytes takes as long as enqueuing a few pieces.
  static constexpr std::size_t smallest_piece = std::size_t{64} << 10U;
  /// Starting threads and introducing them to the driver can take as long as copying several megabytes.
  static constexpr std::size_t smallest_shared = std::size_t{16} << 20U;
  static constexpr std::size_t bytes_per_thread = std::size_t{4} << 20U;
  static constexpr std::size_t most_threads = StagePool::stages_per_stream / 2;

  /// Each piece costs a call, and one piece's copy is never overlapped: the best size is a geometric mean.
  explicit Pieces(std::size_t bytes)
      : bytes_(bytes),
        piece_(
            std::min(StagePool::stage_bytes, smallest_piece << std::bit_width(bytes / smallest_piece) / 2)) {}

  /// An offset and a length, which is 0 when nothing is left.
  std::pair<std::size_t, std::size_t> next() noexcept {
    const std::size_t offset = std::min(next_.fetch_add(piece_), bytes_);
    return {offset, std::min(piece_, bytes_ - offset)};
  }

  /// Runs `worker` on this thread and, for a large transfer, on more. The first failure stops them all.
  void share(FunctionRef<void()> worker) {
    if (bytes_ < smallest_shared) return worker();
    std::exception_ptr failure;
    std::atomic_flag failed;
    const auto guarded = [&] {
      try {
        worker();
      } catch (...) {
        next_ = bytes_;
        if (!failed.test_and_set()) failure = std::current_exception();
      }
    };
    static const std::size_t cores = std::thread::hardware_concurrency();
    const std::size_t wanted = std::min({bytes_ / bytes_per_thread, most_threads, cores});
    {
      std::vector<std::jthread> helpers;
      try {
        while (helpers.size() + 1 < wanted) helpers.emplace_back(guarded);
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads are only slower
      }
      guarded();
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  std::size_t bytes_;
  std::size_t piece_;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace barecuda::detail
