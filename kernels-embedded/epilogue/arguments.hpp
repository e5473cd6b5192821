#pragma once

// Shared by the kernels, the host and the simulator.

namespace barecuda::epilogue {

enum class Type : int { f32, f16, bf16 };
enum class Function : int { none, relu, gelu_tanh, gelu_erf, silu, sigmoid, tanh, leaky_relu };

/// A batch of matrices with unit column stride. Strides are in elements.
struct Layout {
  long long outer = 1, inner = 1, rows = 1, columns = 1;
  long long outer_stride = 0, inner_stride = 0, row_stride = 0;
  int bias_by_row = 0;
};

struct Arguments {
  Layout layout;
  Type type = Type::f32;
  Function function = Function::none;
  int lanes = 1;  ///< Columns per thread: 1, or 16 bytes' worth where every row starts and ends on 16 bytes.
  float beta = 1;
  float negative_slope = 0;
};

/// out = function(sum + beta * residual + bias). A null input counts as 0; `sum` or `residual` may be `out`.
using Finish = void(const void* sum, const void* residual, const void* bias, void* out, Arguments arguments);
using Widen = void(const void* from, void* to, long long count, Type type);

}  // namespace barecuda::epilogue
