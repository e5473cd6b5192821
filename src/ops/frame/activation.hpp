#pragma once

#include <barecuda/math.hpp>

#include "kernels-embedded/frame/rows.hpp"
#include "ops/frame/call.hpp"

namespace barecuda::frame {

/// Checks an `activation` option, and gives it as the kernels name it.
inline Function function_of(const Call& call, Activation activation) {
  static_assert(static_cast<int>(Function::leaky_relu) == static_cast<int>(Activation::leaky_relu));
  call.require_enumerator("activation", activation, Activation::leaky_relu);
  return static_cast<Function>(activation);
}

}  // namespace barecuda::frame
