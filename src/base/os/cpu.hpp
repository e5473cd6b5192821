#pragma once

#include <cstddef>
#include <span>

namespace barecuda::detail::os {

/// Copies like `memcpy`, for a destination that the CPU will not read soon. Where the CPU can, the stores
/// bypass its caches, which spares it reading each line before overwriting it.
void copy_past_caches(std::byte* to, std::span<const std::byte> from) noexcept;

}  // namespace barecuda::detail::os
