// Fits the constants of the model.
#pragma once

#include "dev/rule/fit/times.hpp"

namespace barecuda::rule {

/// Starts from the present constants.
[[nodiscard]] builtin::Costs fit_costs(const Cases& cases, int rounds);

}  // namespace barecuda::rule
