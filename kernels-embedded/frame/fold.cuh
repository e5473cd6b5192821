// The loops of a fold. A `State` starts from its default value, and has `add(values, access)` for a thread's
// elements and `merge(other)`. The order of both is fixed.
#pragma once

#include <barecuda/device/reduce.cuh>

#include "access.cuh"
#include "fold.hpp"

namespace barecuda::frame {

class Folder {
 public:
  using Access = Singles<singles_in_map>;

  BARECUDA_DEVICE explicit Folder(const Fold& fold)
      : fold_(fold), lane_(threadIdx.x >> fold.lane_shift & (fold.lanes - 1)) {
    const Division block = fold.chunks.divide(blockIdx.x);
    chunk_ = block.remainder;
    row_ = block.quotient * fold.slots + (threadIdx.x >> fold.slot_shift & (fold.slots - 1));
  }

  BARECUDA_DEVICE uint32_t row() const { return row_; }
  /// Whether this is the thread that gets a row's result.
  BARECUDA_DEVICE bool leads() const { return lane_ == 0 && row_ < fold_.rows; }

  BARECUDA_DEVICE uint32_t length() const {
    if (row_ >= fold_.rows) return 0;
    return min(uint32_t(max(load_int(fold_.lengths, row_, INT32_MAX), 0)), fold_.columns);
  }

  /// Folds the CTA's chunk of the row.
  template <class State>
  BARECUDA_DEVICE State fold_elements(State state) const {
    const char* x = fold_.x.row(min(row_, fold_.rows - 1));
    const uint32_t batch = fold_.lanes * Access::count;
    const uint32_t begin = chunk_ * fold_.chunk_columns;
    const uint32_t end = min(length(), begin + fold_.chunk_columns);
#pragma unroll 1
    for (uint32_t first = begin + lane_; first < end; first += batch) {
      const Access access({.thread = first, .threads = fold_.lanes, .columns = end});
      state.add(access.fetch(fold_.x, x).values(), access);
    }
    return merge_lanes(state);
  }

  template <class State>
  BARECUDA_DEVICE void store_partial(const State& state) const {
    if (leads()) static_cast<State*>(fold_.partials)[uint64_t{row_} * fold_.chunks.value + chunk_] = state;
  }

  /// In a second launch, whose rows are one chunk each, folds the `count` partial results of the first.
  template <class State>
  BARECUDA_DEVICE State fold_partials(uint32_t count) const {
    const State* partials = static_cast<const State*>(fold_.partials) + uint64_t{row_} * count;
    State state;
#pragma unroll 4
    for (uint32_t i = lane_; i < count && row_ < fold_.rows; i += fold_.lanes)
      state.merge(load_global<State>(partials + i));
    return merge_lanes(state);
  }

 private:
  template <class State>
  BARECUDA_DEVICE State merge_lanes(State state) const {
    __shared__ alignas(State) char storage[fold_threads * sizeof(State)];
    auto* states = reinterpret_cast<State*>(storage);
    const uint32_t lane_bits = (fold_.lanes - 1) << fold_.lane_shift;
#pragma unroll
    for (int mask = 1; mask < warp_size; mask *= 2) {
      if ((lane_bits & mask) != 0) state.merge(shuffle_xor(state, mask));
    }
    if (lane_bits < warp_size) return state;
    states[threadIdx.x] = state;
    __syncthreads();
#pragma unroll
    for (int distance = warp_size; distance < fold_threads; distance += warp_size) {
      if (lane_ == 0 && (distance & ~lane_bits) == 0) state.merge(states[threadIdx.x + distance]);
    }
    return state;
  }

  const Fold& fold_;
  uint32_t lane_;
  uint32_t chunk_;
  uint32_t row_;
};

}  // namespace barecuda::frame
