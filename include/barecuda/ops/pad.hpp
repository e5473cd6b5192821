#pragma once

#include <barecuda/any_view.hpp>

namespace barecuda::ops {

enum class Padding {
  constant,
  reflect,  ///< About the first and last elements, which are not repeated. It must be shorter than the axis.
  edge,     ///< Repeats the first and last elements.
};

struct PadOptions {
  Shape before{};  ///< How many elements are added at the start of each of the last axes: `{1, 2}` pads two.
  Shape after{};   ///< And at the end.
  Padding mode = Padding::constant;
  double value = 0;  ///< The constant.
};

/// `x` and `out` hold one type, which is floating or `i32`.
BARECUDA_API void pad(const Stream& stream, const AnyView& x, const AnyView& out, const PadOptions& options);

}  // namespace barecuda::ops
