// The fields of `builtin::Costs` by name, so that they can be varied in turn and written back as source.
#pragma once

#include <string>
#include <vector>

#include "math/builtin/costs.hpp"

namespace barecuda::rule {

[[nodiscard]] std::vector<double*> fields_of(builtin::Costs& costs);

/// The text of src/math/builtin/costs.cpp, before formatting.
[[nodiscard]] std::string source_of(const builtin::Costs& costs);

}  // namespace barecuda::rule
