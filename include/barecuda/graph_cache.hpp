// Graphs for inputs whose shapes vary, within a budget of memory.
#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace barecuda {

namespace detail {
class GraphCacheState;
}

/// What a `GraphCache` holds now, and what it has done so far.
struct GraphCacheStats {
  std::size_t graphs = 0;         ///< The graphs that it holds now.
  std::size_t scratch_bytes = 0;  ///< What the graphs hold together, counting shared memory once.
  std::uint64_t hits = 0;         ///< Launches that found their graph.
  std::uint64_t captures = 0;     ///< Graphs that it has captured.
  std::uint64_t evictions = 0;    ///< Graphs that it has dropped to make room.
};

/// One graph for each input shape, captured on first use. The graphs share the memory that their bodies
/// allocate, so their replays take turns even on different streams; for overlap, give each stream a cache.
/// A shared handle that is never null, usable from any thread.
class BARECUDA_API GraphCache {
 public:
  /// An empty cache. It drops its least recently used graphs when either limit is passed, or when memory runs
  /// out during a capture. The newest always stays, even if it alone is over the budget.
  GraphCache(const Gpu& gpu, Extent budget_bytes, Extent max_graphs = 256);
  GraphCache(const GraphCache&) = default;
  GraphCache& operator=(const GraphCache&) = default;
  ~GraphCache() = default;

  /// Replays the graph for `key`, first capturing it from `body` if there is none. The key must settle all
  /// that `body` records, its buffers included. No tensor that `body` allocates may outlive it. After running
  /// out of memory `body` is called again; any other exception passes through.
  void launch(const Stream& stream, const Shape& key, detail::FunctionRef<void()> body) const;

  /// Drops every graph. Replays already enqueued are unaffected.
  void clear() const;
  /// A snapshot of the counts. Many captures and few hits mean that the keys vary too much, or that the
  /// budget is too small.
  [[nodiscard]] GraphCacheStats stats() const;

 private:
  std::shared_ptr<detail::GraphCacheState> state_;
};

}  // namespace barecuda
