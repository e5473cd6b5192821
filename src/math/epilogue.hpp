#pragma once

#include <barecuda/kernel.hpp>

#include "kernels-embedded/epilogue/arguments.hpp"
#include "kernels/value_kernel.hpp"
#include "math/engine.hpp"

namespace barecuda::detail {

/// What cuBLASLt, cuDNN and the epilogue kernels want of each operand's first element.
inline constexpr std::size_t vector_alignment = 16;

epilogue::Layout epilogue_layout(const MatmulProblem& problem);
epilogue::Layout epilogue_layout(const ConvProblem& problem);

/// A pass over an output: `out = activation(sum + beta * residual + bias)`.
class Finisher {
 public:
  Finisher(const Gpu& gpu, const epilogue::Layout& layout, DType type, Activation activation);
  /// An empty input counts as 0. `sum` and `residual` are laid out as `out` is, and either may be `out`.
  void run(const Stream& stream, const AnyView& sum, const AnyView& residual, float beta, const AnyView& bias,
           const AnyView& out, float negative_slope) const;

 private:
  ValueKernel<epilogue::Finish> kernel_;
  epilogue::Arguments arguments_;
  std::int64_t blocks_;
};

/// Copies 16-bit floats to FP32.
class Widener {
 public:
  explicit Widener(const Gpu& gpu);
  [[nodiscard]] AnyView run(const Stream& stream, const AnyView& from) const;

 private:
  Kernel<epilogue::Widen> kernel_;
};

/// "a kernel applies the bias and relu", for a plan's notes.
std::string finisher_note(bool residual, bool bias, Activation activation);

/// For an empty output.
RoutinePtr empty_routine();
/// For an empty sum, as when `k` is 0: only the addends and the activation are left.
RoutinePtr sumless_routine(const Gpu& gpu, const epilogue::Layout& layout, const Arithmetic& arithmetic);

}  // namespace barecuda::detail
