#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/integers.hpp>

namespace barecuda::ops {

// Philox numbers. An element depends only on the seed, the offset and its index in row-major order, and each
// offset gives an unrelated sequence. A seed or offset on the device has one element.

struct UniformOptions {
  float low = 0;
  float high = 1;
  Integers seed = 0;
  Integers offset = 0;
};

/// From `low` up to, but never reaching, `high`, even after rounding to the type of `out`.
BARECUDA_API void random_uniform(const Stream& stream, const AnyView& out,
                                 const UniformOptions& options = {});

struct NormalOptions {
  float mean = 0;
  float deviation = 1;
  Integers seed = 0;
  Integers offset = 0;
};

BARECUDA_API void random_normal(const Stream& stream, const AnyView& out, const NormalOptions& options = {});

}  // namespace barecuda::ops
