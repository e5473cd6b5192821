#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace barecuda::testing {

/// The simulator's form of a tensor map. A stand-in's signature has it where the kernel's has a `TensorMap`.
/// Axes run from the innermost outwards, as a kernel's coordinates do.
struct MappedTensor {
  std::byte* data = nullptr;
  std::array<std::int64_t, 5> stride_bytes{};
  std::array<std::int32_t, 5> extents{1, 1, 1, 1, 1};
  std::array<std::int32_t, 5> box{1, 1, 1, 1, 1};
  std::int32_t swizzle_bytes = 0;
  bool round_to_tf32 = false;

  // The other fields are not API. They serve the built-in convolutions' maps: along x and y, the first
  // window's corner, the last one's, and their step.
  std::array<std::int32_t, 2> first_corner{};
  std::array<std::int32_t, 2> last_corner{};
  std::array<std::int32_t, 2> window_step{};
  std::array<std::byte, 8> unused{};

  /// Null outside the tensor, where a load gives zeros and a store is dropped.
  [[nodiscard]] std::byte* find(const std::array<std::int32_t, 5>& at) const noexcept {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (at[axis] < 0 || at[axis] >= extents[axis]) return nullptr;
      offset += at[axis] * stride_bytes[axis];
    }
    return data + offset;
  }
};

static_assert(sizeof(MappedTensor) == 128);

}  // namespace barecuda::testing
