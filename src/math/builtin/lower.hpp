// From the planners' problems to products. Their addresses and scales are filled in for each run.
#pragma once

#include "math/builtin/product.hpp"
#include "math/problem.hpp"

namespace barecuda::builtin {

/// Sizes are ints in the kernels, with room above them for the overhang of a tile.
inline constexpr int64_t max_extent = INT32_MAX - 1024;

[[nodiscard]] Product lower(const detail::MatmulProblem& problem);
[[nodiscard]] Product lower(const detail::ConvProblem& conv);

}  // namespace barecuda::builtin
