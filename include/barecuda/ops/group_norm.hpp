// Group and instance normalisation of images.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/conv.hpp>

namespace barecuda::ops {

/// How `group_norm` groups the channels, and what follows it.
struct GroupNormOptions {
  Extent groups = 1;      ///< It divides the channels. A group for each channel makes an instance norm.
  float epsilon = 1e-5F;  ///< Added to the variance.
  Layout layout = Layout::nchw;              ///< Whether the channels are the second axis or the last.
  Activation activation = Activation::none;  ///< Applied last.
  float negative_slope = 0.01F;              ///< The slope of `leaky_relu` below 0.
};

/// Normalises each group of channels of each image over its pixels, which may have any number of axes.
/// `weight` and `bias` have a value for each channel, and either may be left out as `{}`. `out` may be `x`.
BARECUDA_API void group_norm(const Stream& stream, const AnyView& x, const AnyView& weight,
                             const AnyView& bias, const AnyView& out, const GroupNormOptions& options = {});

}  // namespace barecuda::ops
