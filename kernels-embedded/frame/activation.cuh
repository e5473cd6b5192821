#pragma once

#include <barecuda/device/activations.cuh>

#include "access.cuh"

namespace barecuda::frame {

/// Replaces each value by `function(value)`. A branch around it is taken once for all of them.
template <int Count, class F>
BARECUDA_DEVICE void transform(Values<Count>& values, F function) {
#pragma unroll
  for (int i = 0; i < Count; ++i) values[i] = function(values[i]);
}

template <int Count>
BARECUDA_DEVICE void activate(Values<Count>& values, Function function, float negative_slope) {
  if (function == Function::relu) transform(values, [](float x) { return relu(x); });
  if (function == Function::gelu_tanh) transform(values, [](float x) { return gelu_tanh(x); });
  if (function == Function::gelu_erf) transform(values, [](float x) { return gelu_erf(x); });
  if (function == Function::silu) transform(values, [](float x) { return silu(x); });
  if (function == Function::sigmoid) transform(values, [](float x) { return sigmoid(x); });
  if (function == Function::tanh) transform(values, [](float x) { return tanhf(x); });
  if (function == Function::leaky_relu)
    transform(values, [&](float x) { return leaky_relu(x, negative_slope); });
}

}  // namespace barecuda::frame
