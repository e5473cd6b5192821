#pragma once

#include <barecuda/launch.hpp>

#include "kernels-embedded/frame/fold.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::frame {

/// Divides a fold of the rows of `x` among the threads. Rows are cut into chunks only while they are too few
/// to fill `sm_count` SMs, so 0 keeps each row whole.
Fold plan_fold(Size size, const Rows& x, int sm_count);

Launch launch_of(const Fold& fold);

}  // namespace barecuda::frame
