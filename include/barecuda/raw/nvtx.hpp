#pragma once

#include <barecuda/raw/table.hpp>

// clang-format off
#define BARECUDA_NVTX_FUNCTIONS(X) \
  X(range_push, nvtxRangePushA, required, int, (const char*)) \
  X(range_pop, nvtxRangePop, required, int, ())
// clang-format on

namespace barecuda::raw {

struct Nvtx {
  BARECUDA_RAW_TABLE(BARECUDA_NVTX_FUNCTIONS)
};

}  // namespace barecuda::raw
