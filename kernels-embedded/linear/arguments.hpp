#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// `out = activation(sums + bias) * (factors + factor_bias) + residual`. Only `sums` must be there.
struct LinearArguments {
  RowTiling tiling{};
  Function activation = Function::none;
  float negative_slope = 0;
  Rows sums{};
  Rows bias{};
  Rows factors{};
  Rows factor_bias{};
  Rows residual{};
  Rows out{};
};

}  // namespace barecuda::frame
