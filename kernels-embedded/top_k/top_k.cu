// The k greatest elements of each row. Ranks are distinct, so a threshold that exactly k reach exists, and
// the CTA finds it bit by bit while the ranks stay in registers.
#include "../frame/ranking.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

constexpr int rank_bits = 64;

/// The greatest threshold that `k` ranks reach, or 1 if there are fewer. `count(trial, bit)` counts across
/// the CTA.
template <class Count>
BARECUDA_DEVICE Rank bisect(uint32_t k, Count count) {
  Rank threshold = 0;
#pragma unroll 1
  for (int bit = rank_bits - 1; bit >= 0; --bit) {
    const Rank trial = threshold | Rank{1} << bit;
    const uint32_t reached = count(trial, bit);
    if (reached >= k) threshold = trial;
    if (reached == k) break;
  }
  return max(threshold, Rank{1});
}

/// A threshold that at least `k` ranks reach, and at most `top_k_limit`. `counts` is shared memory, and
/// zeros.
BARECUDA_DEVICE Rank find_threshold(const Rank (&ranks)[top_k_per_thread], uint32_t k, uint32_t* counts) {
  // For a small k it is enough to find the k threads with the best ranks, and a barrier can count threads.
  if (k * top_k_per_thread <= top_k_limit) {
    Rank own = 0;
#pragma unroll
    for (const Rank rank : ranks) own = max(own, rank);
    return bisect(k, [&](Rank trial, int /*bit*/) { return __syncthreads_count(own >= trial); });
  }
  return bisect(k, [&](Rank trial, int bit) {
    uint32_t count = 0;
#pragma unroll
    for (const Rank rank : ranks) count += __popc(__ballot_sync(all_lanes, rank >= trial));
    if (lane_index() == 0) atomicAdd(counts + bit, count);
    __syncthreads();
    return counts[bit];
  });
}

BARECUDA_DEVICE void select_best(const TopKArguments& a) {
  __shared__ uint32_t counts[rank_bits + 1];
  __shared__ Rank best[top_k_limit];
  uint32_t& best_count = counts[rank_bits];
  const Place place = Place::in(a.tiling);
  const Singles<top_k_per_thread> access(place);
  for (int i = threadIdx.x; i <= rank_bits; i += blockDim.x) counts[i] = 0;
  __syncthreads();
  follow_earlier_kernels();

  Rank ranks[top_k_per_thread];
  if (a.entrants == nullptr) {
    const auto values = access.fetch(a.x, a.x.row(place.row)).values();
#pragma unroll
    for (int i = 0; i < top_k_per_thread; ++i)
      ranks[i] = access.has(i) ? rank_of(values[i], access.column(i)) : 0;
  } else {
    const uint64_t* row = a.entrants + uint64_t{place.row} * place.columns;
#pragma unroll
    for (int i = 0; i < top_k_per_thread; ++i)
      ranks[i] = access.has(i) ? load_global<Rank>(row + access.column(i)) : 0;
  }

  // The order in `best` varies from run to run, and the sort at the end removes it.
  const Rank threshold = find_threshold(ranks, a.k, counts);
#pragma unroll
  for (const Rank rank : ranks) {
    if (rank >= threshold) best[atomicAdd(&best_count, 1)] = rank;
  }
  __syncthreads();

  const uint32_t count = best_count;
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < max(count, a.k); i += blockDim.x) {
    const Rank rank = i < count ? best[i] : 0;  // A row's last chunk may have fewer than k.
    uint32_t position = i < count ? 0 : i;
#pragma unroll 4
    for (uint32_t other = 0; other < count && i < count; ++other) position += best[other] > rank;
    if (position >= a.k) continue;
    if (a.winners != nullptr) {
      store_global(a.winners + uint64_t{blockIdx.x} * a.k + position, rank);
      continue;
    }
    store_as(a.values.type, a.values.row(place.row) + position * a.values.step, value_of(rank));
    store_global(a.indices.row(place.row) + position * a.indices.step, index_of(rank));
  }
}

BARECUDA_OPERATION_ENTRY(top_k, top_k_threads, TopKArguments, select_best)

}  // namespace barecuda::frame
