#pragma once

#include <span>

#include "sim/ptx/warp.hpp"

namespace barecuda::sim::ptx {

/// Runs, for one lane, a function that the driver would link in: `vprintf`, `__assertfail` or
/// `cudaGraphSetConditional`. Any other name is a fault.
u64 system_call(Warp& warp, u32 lane, std::string_view name, std::span<const u64> arguments);

/// Whether the order in which blocks make this call matters.
inline bool system_call_communicates(std::string_view name) noexcept {
  return name == "cudaGraphSetConditional";
}

}  // namespace barecuda::sim::ptx
