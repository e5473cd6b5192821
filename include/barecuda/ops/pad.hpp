// Padding the last axes of a tensor.
#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::ops {

/// What `pad` fills the new elements with.
enum class Padding {
  constant,  ///< `PadOptions::value`.
  /// The mirror image about the first or last element, which is not repeated. The padding must be shorter
  /// than the axis.
  reflect,
  edge,  ///< Repeats the first and last elements.
};

/// How much `pad` adds, and of what.
struct PadOptions {
  Shape before{};  ///< How many elements are added at the start of each of the last axes: `{1, 2}` pads two.
  Shape after{};   ///< How many are added at the end of each of the last axes.
  Padding mode = Padding::constant;  ///< What the new elements hold.
  double value = 0;                  ///< The value for `Padding::constant`.
};

/// Copies `x` into the larger `out`, and fills the rest. The two hold one type, which is floating or `i32`.
BARECUDA_API void pad(const Stream& stream, const AnyView& x, const AnyView& out, const PadOptions& options);

}  // namespace barecuda::ops
