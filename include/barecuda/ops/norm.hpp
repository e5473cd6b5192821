// Layer and RMS normalisation, with an optional residual sum in the same pass.
#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::ops {

/// The epsilon of `layer_norm`, and the residual that it can add first.
struct LayerNormOptions {
  float epsilon = 1e-5F;  ///< Added to the variance.
  AnyView residual{};     ///< Added to `x` first, in FP32.
  AnyView sum{};          ///< Receives `x + residual`. It may be either of them.
};

/// `(x - mean) / sqrt(variance + epsilon) * weight + bias` over the last axis, which may have any length.
/// `weight` and `bias` have that one axis, and either may be left out as `{}`. `out` may be `x` or the
/// residual.
BARECUDA_API void layer_norm(const Stream& stream, const AnyView& x, const AnyView& weight,
                             const AnyView& bias, const AnyView& out, const LayerNormOptions& options = {});

/// The epsilon and bias of `rms_norm`, and the residual that it can add first.
struct RmsNormOptions {
  float epsilon = 1e-6F;  ///< Added to the mean square.
  AnyView bias{};         ///< Added last. It has one value for each index of the last axis.
  AnyView residual{};     ///< Added to `x` first, in FP32.
  AnyView sum{};          ///< Receives `x + residual`. It may be either of them.
};

/// `x / sqrt(mean(x * x) + epsilon) * weight + bias`, and otherwise as `layer_norm`.
BARECUDA_API void rms_norm(const Stream& stream, const AnyView& x, const AnyView& weight, const AnyView& out,
                           const RmsNormOptions& options = {});

}  // namespace barecuda::ops
