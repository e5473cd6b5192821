#pragma once

#include <barecuda/ops/linear.hpp>

#include "ops/frame/call.hpp"

namespace barecuda::frame {

/// `LinearOptions::norm` among the operands of a call. By default there is no norm.
struct NormOperands {
  ops::Norm kind = ops::Norm::none;
  float epsilon = 0;
  const Operand* weight = nullptr;
  const Operand* bias = nullptr;

  /// Declare it with the other inputs.
  static NormOperands declare(Call& call, const ops::InputNorm& norm);
  void check(const Call& call, const Operand& x) const;

  [[nodiscard]] bool given() const noexcept { return kind != ops::Norm::none; }
  /// For a kernel that cannot fuse the norm: runs it into scratch, which then takes the place of `x`.
  void apply(Call& call, const Operand& x) const;
};

}  // namespace barecuda::frame
