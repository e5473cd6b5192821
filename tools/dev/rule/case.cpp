#include "dev/rule/case.hpp"

#include <sstream>

#include "base/fail.hpp"
#include "math/builtin/lower.hpp"

namespace barecuda::rule {

Spec parse_case(const std::string& line) {
  std::istringstream words(line);
  const auto word = [&] {
    std::string text;
    words >> text;
    return text;
  };
  const auto number = [&] {
    std::int64_t value = 0;
    if (!(words >> value)) detail::fail(ErrorKind::invalid_file, "the case \"", line, "\" lacks a number");
    return value;
  };
  const std::string mode = word();
  const std::string kind = word();
  Spec spec;
  if (kind == "conv") {
    Conv2d conv{.n = number(), .c = number(), .h = number(), .w = number()};
    conv.k = number();
    conv.r = number();
    conv.s = number();
    conv.stride = number();
    conv.padding = {number(), number()};
    conv.layout = Layout::nhwc;
    conv.bias = true;
    const std::string last = word();
    conv.residual = last == "residual";
    if (last == "nchw") conv.layout = Layout::nchw;
    if (last == "nchw" || last == "nchw_filter") conv.filter_layout = Layout::nchw;
    conv.activation = Activation::relu;
    spec = conv;
  } else {
    const std::int64_t heads = kind == "heads" ? number() : 1;
    Matmul product{.m = number(), .n = number(), .k = number(), .batch = {1, heads}};
    const std::string last = word();
    product.b_transposed = last != "nn";
    product.bias = last == "gelu" || last == "gelu_tanh" || last == "residual";
    if (last == "gelu") product.activation = Activation::gelu_erf;
    if (last == "gelu_tanh") product.activation = Activation::gelu_tanh;
    if (last == "residual") product.beta = 1;
    if (last == "alpha") product.alpha = 0.125;
    spec = product;
  }
  std::visit(
      [&](auto& any) {
        any.engine = Engine::builtin;
        if (mode == "fp16") any.type = DType::f16;
        if (mode == "bf16") any.type = DType::bf16;
        if (mode == "tf32") any.math = Math::tf32;
        if (mode == "tf32x3") any.math = Math::tf32x3;
      },
      spec);
  const builtin::Product product = product_of(spec);
  if (builtin::to_string(product.mode) != mode)
    detail::fail(ErrorKind::invalid_file, "the case \"", line, "\" does not start with a mode");
  return spec;
}

builtin::Product product_of(const Spec& spec) {
  return std::visit([](const auto& any) { return builtin::lower(detail::resolve(any)); }, spec);
}

}  // namespace barecuda::rule
