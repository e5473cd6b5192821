#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/matmul.hpp>

#include <optional>

namespace barecuda::ops {

enum class Norm { none, layer, rms };

/// A `layer_norm` or an `rms_norm` of a layer's input, whose result is rounded to the input's type.
struct InputNorm {
  Norm kind = Norm::none;
  AnyView weight{};
  AnyView bias{};
  float epsilon = 1e-5F;
};

struct LinearOptions {
  InputNorm norm{};  ///< Applied to `x` first.
  AnyView bias{};    ///< One value for each row of the weights.
  Activation activation = Activation::none;
  /// The activated first half of the columns multiplies the second half, so `out` has n / 2 of them.
  bool gated = false;
  AnyView residual{};            ///< Added last. It has the shape of `out`, and may be `out`.
  float negative_slope = 0.01F;  ///< Of `leaky_relu`.
  Math math = Math::fp32;
  std::optional<Engine> engine{};          ///< The profile's, if left out.
  std::optional<MatmulPlanner> planner{};  ///< One with a `TuningStore`, to use in place of the fixed rule.
};

/// `out = activation(norm(x) weights^T + bias) + residual`, for `x` of [..., k] and `weights` of [n, k],
/// which share a type. `out` is [..., n]. It runs on the math engines, whose plans the `Gpu` keeps. With the
/// built-in engine and no planner, up to 8 rows of a 16-bit type take one launch, whatever the options.
BARECUDA_API void linear(const Stream& stream, const AnyView& x, const AnyView& weights, const AnyView& out,
                         const LinearOptions& options = {});

}  // namespace barecuda::ops
