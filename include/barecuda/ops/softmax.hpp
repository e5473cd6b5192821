// Softmax and its logarithm, along the last axis.
#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::ops {

/// The scale of `softmax` and `log_softmax`, which is the inverse of a temperature.
struct SoftmaxOptions {
  float scale = 1;  ///< Multiplies `x` first. It must be positive and finite.
};

/// `exp(x)` over its sum along the last axis, which may have any length. Minus infinity masks an element, and
/// a row that is all masked gives zeros. `out` has the shape of `x`, and may be `x`.
BARECUDA_API void softmax(const Stream& stream, const AnyView& x, const AnyView& out,
                          const SoftmaxOptions& options = {});

/// The logarithm of `softmax`, without its underflow.
BARECUDA_API void log_softmax(const Stream& stream, const AnyView& x, const AnyView& out,
                              const SoftmaxOptions& options = {});

}  // namespace barecuda::ops
