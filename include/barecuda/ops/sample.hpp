// Drawing tokens from logits, with temperature, top-k and top-p.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/integers.hpp>

namespace barecuda::ops {

/// How `sample` shapes the distribution, and seeds its draws.
struct SampleOptions {
  float temperature = 1;  ///< Divides the logits. At 0 the result is `argmax`.
  Extent top_k = 0;       ///< Only this many of the likeliest tokens may be drawn: 0 for all, or up to 1024.
  /// Of the tokens that `top_k` leaves, only the fewest likeliest whose probabilities add up to this may be
  /// drawn.
  float top_p = 1;
  /// A number, or a tensor with the leading axes of `out`. Rows draw independently even if they share a seed.
  Integers seed = 0;
  Integers offset = 0;  ///< Each offset gives new draws. In a loop, pass the positions.
};

/// Draws an `i32` index from the softmax of each row of `logits`. `out` has the other axes, and may keep the
/// last as 1. Minus infinity masks a token. A row whose greatest logit is not finite gives its `argmax`.
BARECUDA_API void sample(const Stream& stream, const AnyView& logits, const AnyView& out,
                         const SampleOptions& options = {});

}  // namespace barecuda::ops
