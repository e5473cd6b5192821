#pragma once

// FP64 answers, computed straight from the specs' definitions. No code is shared with the library or
// simulator.

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace barecuda::trials {

/// One output: where it is, what it should be, and how far off rounding may put it.
struct Expected {
  std::size_t index = 0;
  double value = 0;
  double tolerance = 0;
};

struct HostOperands {
  std::span<const double> input{}, weights{}, bias{}, residual{};
};

/// A matrix operand's strides in elements, defaults filled in.
struct MatrixSteps {
  MatrixSteps(const MatrixStrides& given, Batch batch, std::int64_t stored_rows, std::int64_t stored_columns);
  std::int64_t row, inner, outer;
  std::size_t span = 0;  ///< From the first element to the last.
};

MatrixSteps a_steps(const Matmul& spec);
MatrixSteps b_steps(const Matmul& spec);
MatrixSteps out_steps(const Matmul& spec);

std::vector<Expected> oracle(const Matmul& spec, const HostOperands& host);
std::vector<Expected> oracle(const Conv2d& spec, const HostOperands& host);

}  // namespace barecuda::trials
