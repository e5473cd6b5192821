#pragma once

#include "core/graph/capture.hpp"

namespace barecuda::detail {

/// See `Graph::to_dot`.
std::string dot_of(const Recording& recording);

}  // namespace barecuda::detail
