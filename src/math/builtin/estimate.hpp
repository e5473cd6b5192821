// A rough model of a choice's time, good enough to rank choices.
#pragma once

#include "math/builtin/geometry.hpp"
#include "math/builtin/staging.hpp"

namespace barecuda::builtin {

/// In microseconds.
[[nodiscard]] double estimate(const Staged& staged, const Choice& choice, const Geometry& geometry,
                              const Machine& machine);

}  // namespace barecuda::builtin
