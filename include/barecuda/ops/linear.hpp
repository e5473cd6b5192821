// The linear layer, with the norm before it and the bias, activation, gate and residual after it.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/matmul.hpp>

#include <optional>

namespace barecuda::ops {

/// Which norm `linear` applies to its input: `none`, that of `layer_norm` (`layer`) or that of `rms_norm`
/// (`rms`).
enum class Norm { none, layer, rms };

/// A `layer_norm` or an `rms_norm` of a layer's input, whose result is rounded to the input's type.
struct InputNorm {
  Norm kind = Norm::none;  ///< With `Norm::none`, leave the views out.
  AnyView weight{};        ///< An optional factor for each of the k inputs.
  AnyView bias{};          ///< An optional addend for each of the k inputs.
  float epsilon = 1e-5F;   ///< Added to the variance, or to the mean square.
};

/// What `linear` does before and after its product, and which engine multiplies.
struct LinearOptions {
  InputNorm norm{};                          ///< Applied to `x` first.
  AnyView bias{};                            ///< One value for each row of the weights.
  Activation activation = Activation::none;  ///< Applied after the bias, and before the residual.
  /// The activated first half of the columns multiplies the second half, so `out` has n / 2 of them.
  bool gated = false;
  AnyView residual{};              ///< Added last. It has the shape of `out`, and may be `out`.
  float negative_slope = 0.01F;    ///< The slope of `leaky_relu` below 0.
  Math math = Math::fp32;          ///< How `f32` operands are multiplied.
  std::optional<Engine> engine{};  ///< The default is the profile's.
  /// A planner with a `TuningStore`, whose records then take the place of the fixed rule.
  std::optional<MatmulPlanner> planner{};
};

/// `out = activation(norm(x) weights^T + bias) + residual`, for `x` of [..., k] and `weights` of [n, k],
/// which share a type. `out` is [..., n]. It runs on the math engines, whose plans the `Gpu` keeps. With the
/// built-in engine and no planner, up to 8 rows of a 16-bit type take one launch, whatever the options.
BARECUDA_API void linear(const Stream& stream, const AnyView& x, const AnyView& weights, const AnyView& out,
                         const LinearOptions& options = {});

}  // namespace barecuda::ops
