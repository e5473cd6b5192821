#include <barecuda/graph_cache.hpp>

#include <algorithm>
#include <list>
#include <map>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "core/graph/scratch.hpp"

namespace barecuda {
namespace detail {

class GraphCacheState {
 public:
  GraphCacheState(const Gpu& gpu, std::size_t budget_bytes, std::size_t max_graphs)
      : gpu_(gpu), budget_bytes_(budget_bytes), max_graphs_(max_graphs) {}

  Graph graph_for(const Shape& key, FunctionRef<void()> body) {
    refuse_in_capture(*state_of(gpu_).device, "launching from a GraphCache",
                      "call its body directly instead");
    if (const auto graph = find(key)) return *graph;
    // A body of `Stream::enqueue` cannot wait for another thread's capture, which may be waiting for it.
    std::unique_lock one_at_a_time(capturing_, std::defer_lock);
    if (this_thread.submit == nullptr) one_at_a_time.lock();
    if (const auto graph = find(key)) return *graph;

    const Graph graph = capture_making_room(body);
    {
      std::list<Entry> added{{key, graph}};
      const std::scoped_lock guard(lock_);
      if (by_key_.emplace(key, added.begin()).second) by_age_.splice(by_age_.begin(), added);
      ++counts_.captures;
    }
    auto now = stats();
    for (; now.graphs > 1 && (now.graphs > max_graphs_ || now.scratch_bytes > budget_bytes_); now = stats())
      evict(1);
    // Were later graphs to share what is too much by itself, no eviction could bring the total back down.
    if (now.scratch_bytes > budget_bytes_) scratch_.stop_sharing();
    return graph;
  }

  /// Drops up to `count` of the least recently used graphs.
  void evict(std::size_t count) {
    std::list<Entry> dropped;  // Freed after the lock, since that calls the driver.
    const std::scoped_lock guard(lock_);
    while (dropped.size() < count && !by_age_.empty()) {
      by_key_.erase(by_age_.back().key);
      dropped.splice(dropped.end(), by_age_, std::prev(by_age_.end()));
    }
    counts_.evictions += dropped.size();
  }

  GraphCacheStats stats() {
    const std::size_t scratch_bytes = scratch_.bytes();
    const std::scoped_lock guard(lock_);
    return {by_age_.size(), scratch_bytes, counts_.hits, counts_.captures, counts_.evictions};
  }

 private:
  struct Entry {
    Shape key;
    Graph graph;
  };
  struct KeyOrder {
    bool operator()(const Shape& a, const Shape& b) const {
      return std::ranges::lexicographical_compare(a.extents(), b.extents());
    }
  };

  std::optional<Graph> find(const Shape& key) {
    const std::scoped_lock guard(lock_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return std::nullopt;
    by_age_.splice(by_age_.begin(), by_age_, found->second);
    ++counts_.hits;
    return found->second->graph;
  }

  Graph capture_making_room(FunctionRef<void()> body) {
    for (;;) {
      try {
        if (const auto graph = capture_sharing(gpu_, scratch_, body)) return *graph;
        fail(ErrorKind::capture,
             "the body given to a GraphCache enqueued nothing; skip the launch for empty work");
      } catch (const Error& error) {
        const std::size_t graphs = stats().graphs;
        if (error.kind() != ErrorKind::out_of_memory || graphs == 0) throw;
        // Half at a time: one graph may free nothing, and each try costs a whole capture.
        evict((graphs + 1) / 2);
        gpu_.trim();
      }
    }
  }

  const Gpu gpu_;
  const std::size_t budget_bytes_;
  const std::size_t max_graphs_;
  ScratchPool scratch_;
  Ranked<Rank::graph_cache>
      capturing_;  // Hits never take it, so they do not wait for another thread's capture.

  CacheLock lock_;  // Guards what follows.
  std::list<Entry> by_age_;
  std::map<Shape, std::list<Entry>::iterator, KeyOrder> by_key_;
  GraphCacheStats counts_;
};

}  // namespace detail

GraphCache::GraphCache(const Gpu& gpu, Extent budget_bytes, Extent max_graphs)
    : state_(std::make_shared<detail::GraphCacheState>(gpu, budget_bytes.value(), max_graphs.value())) {
  if (max_graphs == 0)
    detail::fail(ErrorKind::invalid_argument, "a GraphCache's max_graphs is 0; allow at least 1");
}

void GraphCache::launch(const Stream& stream, const Shape& key, detail::FunctionRef<void()> body) const {
  state_->graph_for(key, body).launch(stream);
}

void GraphCache::clear() const { state_->evict(SIZE_MAX); }

GraphCacheStats GraphCache::stats() const { return state_->stats(); }

}  // namespace barecuda
