// Fits the trees that correct the model, by gradient boosting.
#pragma once

#include "dev/rule/fit/times.hpp"
#include "math/builtin/correction.hpp"

namespace barecuda::rule {

/// For the present constants of the model.
[[nodiscard]] std::vector<builtin::Tree> fit_trees(const Cases& cases, int count);

/// The text of trees.cpp.
[[nodiscard]] std::string source_of(std::span<const builtin::Tree> trees);

}  // namespace barecuda::rule
