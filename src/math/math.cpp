#include <barecuda/math.hpp>

#include "base/fail.hpp"
#include "math/problem.hpp"

namespace barecuda {

std::string_view to_string(Math math) noexcept {
  switch (math) {
    case Math::fp32: return "fp32";
    case Math::tf32: return "tf32";
    case Math::tf32x3: return "tf32x3";
  }
  return "unknown";
}

std::string_view to_string(Activation activation) noexcept {
  switch (activation) {
    case Activation::none: return "none";
    case Activation::relu: return "relu";
    case Activation::gelu_tanh: return "gelu_tanh";
    case Activation::gelu_erf: return "gelu_erf";
    case Activation::silu: return "silu";
    case Activation::sigmoid: return "sigmoid";
    case Activation::tanh: return "tanh";
    case Activation::leaky_relu: return "leaky_relu";
  }
  return "unknown";
}

std::string_view to_string(Layout layout) noexcept { return layout == Layout::nchw ? "nchw" : "nhwc"; }

std::string_view to_string(PlanSource source) noexcept {
  switch (source) {
    case PlanSource::rule: return "rule";
    case PlanSource::store: return "store";
    case PlanSource::caller: return "caller";
  }
  return "unknown";
}

std::string to_string(const PlanInfo& info) {
  std::string text =
      detail::cat(info.engine, " [", info.config, "] from the ", info.source, ": ", info.reason);
  if (info.workspace_bytes != 0)
    text += detail::cat("; workspace ", detail::bytes_text(info.workspace_bytes));
  for (const std::string& note : info.notes) text += detail::cat("; ", note);
  return text;
}

namespace detail {

void check_arithmetic(const Arithmetic& arithmetic, std::string_view operation) {
  const DType type = arithmetic.type;
  if (type != DType::f32 && type != DType::f16 && type != DType::bf16) {
    fail(ErrorKind::invalid_argument, operation, " of ", type, " operands; use f32, f16 or bf16");
  }
  if (arithmetic.output_type != type && arithmetic.output_type != DType::f32) {
    fail(ErrorKind::invalid_argument, operation, " of ", type, " operands cannot give ",
         arithmetic.output_type, "; use the operands' type, or f32");
  }
  if (to_string(arithmetic.math) == "unknown" || to_string(arithmetic.activation) == "unknown") {
    fail(ErrorKind::invalid_argument, operation, " has a math or activation value that is no enumerator");
  }
  if (type != DType::f32 && arithmetic.math != Math::fp32) {
    fail(ErrorKind::invalid_argument, operation, " asks for Math::", arithmetic.math, " with ", type,
         " operands, but that mode is for f32; leave math at its default");
  }
}

std::string_view precision_name(const Arithmetic& arithmetic) noexcept {
  if (arithmetic.type == DType::f32) return to_string(arithmetic.math);
  return arithmetic.type == DType::f16 ? "fp16" : "bf16";
}

std::string to_string(const Arithmetic& arithmetic) {
  std::string text;
  if (arithmetic.residual) text += " residual";
  if (arithmetic.bias) text += " bias";
  if (arithmetic.activation != Activation::none) text += cat(' ', arithmetic.activation);
  if (arithmetic.output_type != arithmetic.type) text += cat(" to ", arithmetic.output_type);
  return text;
}

}  // namespace detail
}  // namespace barecuda
