// A rough model of a choice's time, good enough to rank choices.
#pragma once

#include "math/builtin/costs.hpp"
#include "math/builtin/geometry.hpp"
#include "math/builtin/staging.hpp"

namespace barecuda::builtin {

/// What runs before the kernel. The costs are fitted to runs of one kernel; a model is a chain of different
/// ones.
enum class Neighbours { same, different };

/// In microseconds.
[[nodiscard]] double estimate(const Staged& staged, const Choice& choice, const Geometry& geometry,
                              const Target& target, const Costs& costs = kFittedCosts,
                              Neighbours neighbours = Neighbours::different);

}  // namespace barecuda::builtin
