// NVTX, through which profilers learn of each `TraceRange`.
#pragma once

#include <barecuda/raw/table.hpp>

// clang-format off
#define BARECUDA_NVTX_FUNCTIONS(X) \
  X(range_push, nvtxRangePushA, required, int, (const char*)) \
  X(range_pop, nvtxRangePop, required, int, ())
// clang-format on

namespace barecuda::raw {

/// The two NVTX functions that `enable_nvtx` turns on.
struct Nvtx {
  BARECUDA_RAW_TABLE(BARECUDA_NVTX_FUNCTIONS)
};

}  // namespace barecuda::raw
