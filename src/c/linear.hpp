#pragma once

#include <barecuda/ops/quantized.hpp>

#include "c/handles.hpp"

namespace barecuda::c {

BARECUDA_BEHIND(barecuda_quantized, QuantizedWeights);

}  // namespace barecuda::c
