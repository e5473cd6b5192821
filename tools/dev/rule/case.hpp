// One line of a case list: a product or a convolution in one mode.
#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>

#include <string>
#include <variant>

#include "math/builtin/product.hpp"

namespace barecuda::rule {

using Spec = std::variant<Matmul, Conv2d>;

/// Reads "MODE gemm M N K", "MODE heads COUNT M N K nt|nn" or "MODE conv N C H W K R S STRIDE PAD_H PAD_W",
/// which is NHWC and may end in "residual", "nchw" or "nchw_filter". A product may instead end in "nn",
/// "alpha", "gelu" or "gelu_tanh".
[[nodiscard]] Spec parse_case(const std::string& line);

[[nodiscard]] builtin::Product product_of(const Spec& spec);

}  // namespace barecuda::rule
