// Random fills from a Philox generator, which need no library and can be captured.
//
// An element depends only on the seed, the offset and its index in row-major order. A seed or offset on the
// device has one element.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/integers.hpp>

namespace barecuda::ops {

/// The range and the seed of `random_uniform`.
struct UniformOptions {
  float low = 0;        ///< The lower bound, which is included.
  float high = 1;       ///< The upper bound, which is never reached.
  Integers seed = 0;    ///< The same seed and offset give the same numbers.
  Integers offset = 0;  ///< Each offset gives an unrelated sequence. Make it a tensor to vary replays.
};

/// Fills `out` uniformly from `low` up to `high`. No element reaches `high`, even after rounding to the type
/// of `out`.
BARECUDA_API void random_uniform(const Stream& stream, const AnyView& out,
                                 const UniformOptions& options = {});

/// The distribution and the seed of `random_normal`.
struct NormalOptions {
  float mean = 0;       ///< It must be finite.
  float deviation = 1;  ///< The standard deviation, which must not be negative.
  Integers seed = 0;    ///< The same seed and offset give the same numbers.
  Integers offset = 0;  ///< Each offset gives an unrelated sequence. Make it a tensor to vary replays.
};

/// Fills `out` with normally distributed numbers.
BARECUDA_API void random_normal(const Stream& stream, const AnyView& out, const NormalOptions& options = {});

}  // namespace barecuda::ops
