// The kernels that each tier has. This mirrors the entries in kernels-embedded/gemm.
#pragma once

#include <string>
#include <vector>

#include "math/builtin/product.hpp"

namespace barecuda::builtin {

/// Each kernel that may suit the product, with each tile height and number of CTAs per SM that it allows.
[[nodiscard]] std::vector<Config> catalog_for(const Product& product, const Hardware& hardware);

[[nodiscard]] std::string entry_name(const Product& product, const Config& config);

/// "f32", "f16" or "bf16", with which the names of the direct kernels begin.
[[nodiscard]] std::string type_name(Mode mode);

}  // namespace barecuda::builtin
