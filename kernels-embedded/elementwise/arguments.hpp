#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// From `add` on, these have the order of `ops::Binary`, and from `exp` to `square` that of `ops::Unary`.
enum class Formula : int {
  activate,
  clamp,
  exp,
  log,
  abs,
  sqrt,
  square,
  add,
  subtract,
  multiply,
  divide,
  min,
  max,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
};

struct ElementwiseArguments {
  RowTiling tiling{};
  Formula formula = Formula::activate;
  Function activation = Function::none;
  float negative_slope = 0;
  float low = 0;
  float high = 0;
  uint32_t number = 0;  ///< The bits of a float or an `i32`, in the place of whichever operand was left out.
  Rows a{};
  Rows b{};
  Rows out{};
};

}  // namespace barecuda::frame
