#pragma once

#include <barecuda/ops/quantized.hpp>

#include "kernels-embedded/quantized/layout.hpp"

namespace barecuda::frame::quantized {

/// How tiles hold blocks of that format, which must be an enumerator.
Format tile_format(BlockFormat format);

}  // namespace barecuda::frame::quantized
