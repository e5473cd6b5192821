#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/matmul.hpp>

#include <optional>

namespace barecuda::ops {

struct LinearOptions {
  AnyView bias{};  ///< One value for each row of the weights.
  Activation activation = Activation::none;
  /// The activated first half of the columns multiplies the second half, so `out` has n / 2 of them.
  bool gated = false;
  AnyView residual{};            ///< Added last. It has the shape of `out`, and may be `out`.
  float negative_slope = 0.01F;  ///< Of `leaky_relu`.
  Math math = Math::fp32;
  std::optional<Engine> engine{};          ///< The profile's, if left out.
  std::optional<MatmulPlanner> planner{};  ///< One with a `TuningStore`, to use in place of the fixed rule.
};

/// `out = activation(x weights^T + bias) + residual`, for `x` of [..., k] and `weights` of [n, k], which
/// share a type. `out` is [..., n]. It runs on the math engines, whose plans the `Gpu` keeps.
BARECUDA_API void linear(const Stream& stream, const AnyView& x, const AnyView& weights, const AnyView& out,
                         const LinearOptions& options = {});

}  // namespace barecuda::ops
