#pragma once

#include "sim/driver/kernel.hpp"

namespace barecuda::sim {

/// What a driver learns from a cubin's tables. The views are into the cubin.
struct CubinFacts {
  std::map<std::string_view, EntryLimits> entries;
  std::map<std::string_view, std::string_view> initialisers;
};

/// The image must have passed `inspect_image`. Throws `invalid_image`.
CubinFacts read_cubin_facts(std::string_view cubin, Target target);

}  // namespace barecuda::sim
