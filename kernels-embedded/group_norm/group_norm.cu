// Group normalisation in three launches: the moments of each channel, those of each group, and the output.
#include "../frame/activation.cuh"
#include "../frame/fold.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

/// Merged by the formula of Chan, Golub and LeVeque, which never subtracts one large square from another.
struct alignas(moments_floats * sizeof(float)) Moments {
  float count = 0;
  float mean = 0;
  float squares = 0;  ///< Of the differences from the mean.
  float unused = 0;

  BARECUDA_DEVICE void add(const Values<8>& values, const Folder::Access& access) {
    Moments batch;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      batch.count += access.has(i);
      if (access.has(i)) batch.mean += values[i] - values[0];
    }
    batch.mean = values[0] + __fdividef(batch.mean, batch.count);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (access.has(i)) batch.squares += (values[i] - batch.mean) * (values[i] - batch.mean);
    }
    merge(batch);
  }

  BARECUDA_DEVICE void merge(const Moments& other) {
    const float share = count == 0 ? 1 : __fdividef(other.count, count + other.count);
    const float difference = other.mean - mean;
    squares += other.squares + count * share * difference * difference;
    mean = fmaf(share, difference, mean);
    count += other.count;
  }
};

BARECUDA_DEVICE void fold_channels(const Fold& fold) {
  const Folder folder(fold);
  follow_earlier_kernels();
  folder.store_partial(folder.fold_elements(Moments{}));
}

BARECUDA_DEVICE void merge_groups(const GroupArguments& a) {
  __shared__ alignas(Moments) char warps[group_threads / warp_size * sizeof(Moments)];
  const Moments* moments = static_cast<const Moments*>(a.moments) + uint64_t{blockIdx.x} * a.group_moments;
  follow_earlier_kernels();

  Moments group;
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < a.group_moments; i += group_threads)
    group.merge(load_global<Moments>(moments + i));
  const auto merged = [](Moments first, const Moments& second) {
    first.merge(second);
    return first;
  };
  group = block_reduce(group, merged, reinterpret_cast<Moments*>(warps));
  const float factor = rsqrtf(group.squares / group.count + a.epsilon);

#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < a.group_channels; i += group_threads) {
    const uint32_t channel = a.groups.divide(blockIdx.x).remainder * a.group_channels + i;
    const auto parameter = [&](const Rows& rows, float otherwise) {
      return rows.data == nullptr ? otherwise : load_as_float(rows.type, rows.data + channel * rows.step);
    };
    const uint32_t at = blockIdx.x * a.group_channels + i;
    store_global(a.means + at, group.mean);
    store_global(a.factors + at, factor * parameter(a.weight, 1));
    store_global(a.shifts + at, parameter(a.bias, 0));
  }
}

template <class Access>
BARECUDA_DEVICE void group_norm(const GroupNormArguments& a) {
  const Place place = Place::in(a.tiling);
  const Access access(place);
  follow_earlier_kernels();

  const auto fetch = [&](const Rows& operand) { return access.fetch(operand, operand.row(place.row)); };
  const auto x = fetch(a.x), means = fetch(a.means), factors = fetch(a.factors), shifts = fetch(a.shifts);
  auto values = x.values();
#pragma unroll
  for (int i = 0; i < Access::count; ++i) {
    const auto of = [&](const auto& floats) { return __uint_as_float(floats.words[i]); };
    values[i] = fmaf(values[i] - of(means), of(factors), of(shifts));
  }
  activate(values, a.activation, a.negative_slope);
  access.store(a.out, a.out.row(place.row), values);
}

BARECUDA_OPERATION_ENTRY(group_norm_channels, fold_threads, Fold, fold_channels)
BARECUDA_OPERATION_ENTRY(group_norm_groups, group_threads, GroupArguments, merge_groups)
BARECUDA_MAP_ENTRIES(group_norm, GroupNormArguments)

}  // namespace barecuda::frame
