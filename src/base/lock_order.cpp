#include "base/lock_order.hpp"

#ifndef NDEBUG

#include <array>
#include <cstdio>
#include <cstdlib>

namespace barecuda::detail {
namespace {

constexpr std::array rank_names{"graph_cache", "enqueue", "stream", "cache", "fences", "books"};
constinit thread_local std::array<int, rank_names.size()> locks_held{};

}  // namespace

void check_rank(Rank rank) noexcept {
  const auto wanted = static_cast<std::size_t>(rank);
  const bool nests = rank == Rank::graph_cache || rank == Rank::enqueue || rank == Rank::cache;
  for (std::size_t held = nests ? wanted + 1 : wanted; held < locks_held.size(); ++held) {
    if (locks_held[held] == 0) continue;
    std::fprintf(stderr, "barecuda: lock order broken: waiting at rank '%s' while holding '%s'\n",
                 rank_names[wanted], rank_names[held]);
    std::abort();
  }
}

void note_held(Rank rank) noexcept { ++locks_held[static_cast<std::size_t>(rank)]; }

void note_released(Rank rank) noexcept { --locks_held[static_cast<std::size_t>(rank)]; }

}  // namespace barecuda::detail

#endif
