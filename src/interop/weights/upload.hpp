#pragma once

#include <span>
#include <vector>

#include "interop/weights/mapped.hpp"

namespace barecuda::detail {

/// Allocates and loads those of the file's tensors, and returns them in the same order.
std::vector<AnyView> load_dense(const Stream& stream, const MappedWeights& file,
                                std::span<const StoredTensor* const> tensors, const LoadOptions& options,
                                CallSite site);

}  // namespace barecuda::detail
