#pragma once

#include <barecuda/dtype.hpp>

#include <cstddef>
#include <optional>
#include <span>

namespace barecuda::detail {

constexpr bool is_convertible_float(DType type) noexcept {
  return type == DType::f32 || type == DType::f16 || type == DType::bf16;
}

struct FloatOverflow {
  std::size_t index = 0;
  float value = 0;
};

/// Converts elements of any alignment. It stops at the first finite one that would become infinite.
std::optional<FloatOverflow> convert_floats(DType from_type, std::span<const std::byte> from, DType to_type,
                                            std::span<std::byte> to);

}  // namespace barecuda::detail
