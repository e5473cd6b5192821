#pragma once

#include <barecuda/raw/nccl.hpp>
#include <string>
#include <vector>

namespace barecuda::sim::nccl {

std::size_t element_bytes(raw::nccl::Type type);

/// Combines arrays of one length, element by element, in rank order.
std::string reduce(const std::vector<std::string>& parts, raw::nccl::Type type,
                   raw::nccl::Operation operation);

}  // namespace barecuda::sim::nccl
