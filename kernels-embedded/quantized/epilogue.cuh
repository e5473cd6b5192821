// The bias, activation, gate and residual, over any of the accesses of access.cuh.
#pragma once

#include "../frame/activation.cuh"
#include "arguments.hpp"

namespace barecuda::frame::quantized {

/// A thread's elements of one row of the output. Making it starts the loads of what is added to their sums.
template <class Access>
class Outputs {
 public:
  using Sums = Values<Access::count>;

  BARECUDA_DEVICE Outputs(const Epilogue& e, const Place& place, const char* residual_row, char* out_row)
      : access_(place),
        out_row_(out_row),
        bias_(access_.fetch(e.bias, e.bias.data)),
        up_bias_(access_.fetch(e.up_bias, e.up_bias.data)),
        residual_(access_.fetch(e.residual, residual_row)) {}

  BARECUDA_DEVICE void store(const Epilogue& e, Sums sums, Sums ups) const {
    add(sums, e.bias, bias_);
    if (e.activation != Function::none) activate(sums, e.activation, e.negative_slope);
    if (e.gated) {
      add(ups, e.up_bias, up_bias_);
#pragma unroll
      for (int i = 0; i < Access::count; ++i) sums[i] *= ups[i];
    }
    add(sums, e.residual, residual_);
    access_.store(e.out, out_row_, sums);
  }

  BARECUDA_DEVICE static void add(Sums& sums, const Rows& operand, typename Access::Fetched fetched) {
    if (operand.data == nullptr) return;
    fetched.type = operand.type;  // It then takes no register.
    const Sums values = fetched.values();
#pragma unroll
    for (int i = 0; i < Access::count; ++i) sums[i] += values[i];
  }

 private:
  Access access_;
  char* out_row_;
  typename Access::Fetched bias_, up_bias_, residual_;
};

/// For an operand of a `Product`, which needs no carries.
BARECUDA_DEVICE char* plain_row(const Rows& operand, int row) { return operand.data + row * operand.stride; }

BARECUDA_DEVICE float row_scale(const Strip& strip, int row) {
  return strip.row_scales == nullptr ? 1 : load_global<float>(strip.row_scales + row);
}

}  // namespace barecuda::frame::quantized
