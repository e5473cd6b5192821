// What `bench gemm` and `bench conv` share: their flags, their loop over modes and shapes, and their report.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/duel.hpp"
#include "cli/command.hpp"
#include "cli/shapes.hpp"

namespace barecuda::bench {

struct MathMode {
  std::string name;
  DType type = DType::f32;
  Math math = Math::fp32;
  double rounding = 0;  ///< The relative error that the mode's operands or results may have.

  /// The libraries have no tf32x3, which stands in for their FP32.
  [[nodiscard]] Math peer_math() const { return math == Math::tf32x3 ? Math::fp32 : math; }
};

struct MathCase {
  std::string name;
  cli::ShapeRow shape;  ///< For a peer that tools/bench/peers.py times.
  std::int64_t terms;   ///< In the sum behind each output.
  OperandSizes sizes;
  /// The built-in engine's plan, then the peer's, of which the fastest counts.
  std::function<std::vector<Contender>(const Gpu&, const MathMode&, const RandomOperands&)> contenders;
};

using CasesOf = std::function<std::vector<MathCase>(const cli::ShapeList&)>;

cli::Command math_suite_command(const std::string& suite, const std::string& help, const CasesOf& cases_of);

}  // namespace barecuda::bench
