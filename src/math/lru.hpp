#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace barecuda::detail {

/// Keeps the most recently used values. Usable from any thread; values die outside its lock.
template <class Key, class Value>
class Lru {
 public:
  using Pointer = std::shared_ptr<const Value>;
  explicit Lru(std::size_t capacity) : capacity_(capacity) {}

  /// `make` runs unlocked, so threads that race may each run it; all get the value that came first.
  template <class Make>
  Pointer get(const Key& key, const Make& make) {
    {
      const std::scoped_lock lock(mutex_);
      if (Pointer found = touch(key)) return found;
    }
    Entries fresh{{key, make()}};
    Entries evicted;
    const std::scoped_lock lock(mutex_);
    if (Pointer found = touch(key)) return found;
    index_.emplace(key, fresh.begin());
    entries_.splice(entries_.begin(), fresh);
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back().first);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
    return entries_.front().second;
  }

 private:
  using Entries = std::list<std::pair<Key, Pointer>>;

  Pointer touch(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  std::size_t capacity_;
  std::mutex mutex_;
  Entries entries_;
  std::map<Key, typename Entries::iterator> index_;
};

}  // namespace barecuda::detail
