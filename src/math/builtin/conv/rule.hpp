// Which convolutions the direct kernels take, and how they are tiled.
#pragma once

#include <vector>

#include "math/builtin/conv/tiling.hpp"

namespace barecuda::conv {

/// Why the direct kernels beat an implicit product on this layer, or nothing if they do not.
[[nodiscard]] std::string_view reason_for_direct(const ConvProblem& problem, const DeviceLimits& device);

/// The rule's tiling, and then its neighbours for the tuner. There are none if the weights of a block do not
/// fit in shared memory, or if an axis has both a stride and a dilation.
[[nodiscard]] std::vector<Tiling> tilings_for(const ConvProblem& problem, const DeviceLimits& device);

/// The same convolution, in a form whose taps TMA can reach. A line whose length and padding are multiples of
/// its dilation is an image of that width, under a vertical filter.
[[nodiscard]] ConvProblem without_far_taps(const ConvProblem& problem);

}  // namespace barecuda::conv
