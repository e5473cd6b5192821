// What a `QuantizedWeights` holds.
#pragma once

#include <barecuda/ops/quantized.hpp>

#include <vector>

#include "kernels-embedded/quantized/arguments.hpp"
#include "ops/frame/call.hpp"

namespace barecuda::detail {

struct QuantizedMatrix {
  frame::quantized::Matrix layout{};
  std::vector<AnyView> memory{};  ///< A read-only buffer for each part.

  static const QuantizedMatrix& of(const QuantizedWeights& weights) noexcept;
  [[nodiscard]] QuantizedWeights share() &&;

  [[nodiscard]] Shape shape() const { return {layout.rows, layout.columns}; }
  /// Makes the buffers inputs of a call.
  void declare(frame::Call& call, const char* name) const;
  /// Refuses an operand unless it has the `expected` shape, which follows from that of the matrix.
  void require_shape(const frame::Call& call, const char* name, const frame::Operand& operand,
                     const Shape& expected) const;
};

}  // namespace barecuda::detail
