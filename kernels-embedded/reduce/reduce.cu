// Sums and extremes over any axis.
#include "../frame/fold.cuh"
#include "../frame/ranking.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

struct Total {
  float sum = 0;

  BARECUDA_DEVICE void add(const Values<8>& v, const Folder::Access& /*access*/) {
    sum += ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
  }
  BARECUDA_DEVICE void merge(const Total& other) { sum += other.sum; }
  BARECUDA_DEVICE void write(const ReduceArguments& a, const Folder& folder) const {
    const float count = a.statistic == Statistic::mean ? max(folder.length(), 1U) : 1;
    store_as(a.out.type, a.out.row(folder.row()), sum / count);
  }
};

/// The greatest element after multiplying by `Sign`.
template <int Sign>
struct Extreme {
  Rank rank = 0;

  BARECUDA_DEVICE void add(const Values<8>& values, const Folder::Access& access) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (access.has(i)) rank = max(rank, rank_of(Sign * values[i], access.column(i)));
    }
  }
  BARECUDA_DEVICE void merge(const Extreme& other) { rank = max(rank, other.rank); }
  BARECUDA_DEVICE void write(const ReduceArguments& a, const Folder& folder) const {
    char* to = a.out.row(folder.row());
    if (a.statistic == Statistic::argmax) return store_global(to, index_of(rank));
    store_as(a.out.type, to, Sign * value_of(rank) + 0.0F);
  }
};

template <class State>
BARECUDA_DEVICE void reduce(const ReduceArguments& a) {
  static_assert(sizeof(State) <= reduce_state_floats * sizeof(float));
  const Folder folder(a.fold);
  follow_earlier_kernels();
  const State state =
      a.partial_count == 0 ? folder.fold_elements(State{}) : folder.fold_partials<State>(a.partial_count);
  if (a.fold.chunks.value > 1) return folder.store_partial(state);
  if (folder.leads()) state.write(a, folder);
}

BARECUDA_OPERATION_ENTRY(reduce_sum, fold_threads, ReduceArguments, reduce<Total>)
BARECUDA_OPERATION_ENTRY(reduce_min, fold_threads, ReduceArguments, reduce<Extreme<-1>>)
BARECUDA_OPERATION_ENTRY(reduce_max, fold_threads, ReduceArguments, reduce<Extreme<1>>)

}  // namespace barecuda::frame
