#include "ops/frame/entry.hpp"

#include <barecuda/detail/areas.hpp>

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "base/text.hpp"
#include "core/core.hpp"

namespace barecuda::frame {
namespace {

struct EntryCache : detail::Slot {
  std::mutex lock;
  std::map<std::tuple<const detail::EmbeddedArea*, std::string, std::string>, LoadedEntry, std::less<>>
      entries;
};

}  // namespace

const LoadedEntry& LoadedEntry::cached(const Stream& stream, const Entry& entry, Lookup lookup) {
  auto& cache = detail::state_of(stream).slot<EntryCache>();
  const std::tuple key(&entry.area, entry.name, entry.variant);
  {
    const std::scoped_lock guard(cache.lock);
    if (const auto found = cache.entries.find(key); found != cache.entries.end()) return found->second;
  }
  // Loading can take long, so it happens outside the lock.
  const LoadedEntry loaded(
      lookup(detail::load(stream.gpu(), entry.area), detail::cat(entry.name, entry.variant)));
  const std::scoped_lock guard(cache.lock);
  return cache.entries.emplace(key, loaded).first->second;
}

void LoadedEntry::launch(const Stream& stream, const Launch& geometry, const void* arguments,
                         std::span<Use> uses) const {
  std::array<void*, 2> addresses{const_cast<void*>(arguments)};
  submit(stream, geometry, addresses.data(), uses);
}

}  // namespace barecuda::frame
