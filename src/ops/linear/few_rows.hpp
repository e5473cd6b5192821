#pragma once

#include "kernels-embedded/frame/rows.hpp"
#include "ops/linear/input_norm.hpp"

namespace barecuda::frame {

/// The operands and options of a linear layer, once they have been checked.
struct Layer {
  const Operand& x;
  const Operand& weights;
  const Operand& bias;
  const Operand& residual;
  const Operand& out;
  Function activation;
  float negative_slope;
  bool gated;
};

/// Runs the whole layer as one kernel that streams the weights. Returns false, and enqueues nothing, if that
/// kernel cannot take the sizes, types or layouts.
[[nodiscard]] bool launch_few_rows(const Call& call, const Layer& layer, const NormOperands& norm);

}  // namespace barecuda::frame
