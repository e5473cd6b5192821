#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/tuning_key.hpp>

namespace barecuda::detail {

/// The key under which a planner looks for this spec's configuration.
TuningKey tuning_key(const Gpu& gpu, const Matmul& spec);
TuningKey tuning_key(const Gpu& gpu, const Conv2d& spec);

}  // namespace barecuda::detail
