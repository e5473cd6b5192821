// The tensor map that a stand-in receives.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace barecuda::testing {

/// The simulator's form of a tensor map. A stand-in's signature has it where the kernel's has a `TensorMap`.
/// Axes run from the innermost outwards, as a kernel's coordinates do.
struct MappedTensor {
  std::byte* data = nullptr;                   ///< The first element, which the host can address.
  std::array<std::int64_t, 5> stride_bytes{};  ///< The step along each axis.
  /// The tensor's size in elements, with 1 for unused axes.
  std::array<std::int32_t, 5> extents{1, 1, 1, 1, 1};
  std::array<std::int32_t, 5> box{1, 1, 1, 1, 1};  ///< What one copy moves, in elements.
  std::int32_t swizzle_bytes = 0;                  ///< 32, 64 or 128, or 0 for no swizzle.
  bool round_to_tf32 = false;                      ///< As in `TensorMapOptions`.

  /// @{
  /// This is not API. The built-in convolutions' maps keep the corners of their first and last windows here,
  /// and the step between windows.
  std::array<std::int32_t, 2> first_corner{};
  std::array<std::int32_t, 2> last_corner{};
  std::array<std::int32_t, 2> window_step{};
  std::array<std::byte, 8> unused{};
  /// @}

  /// The address of the element at `at`. It is null outside the tensor, where a load gives zeros and a store
  /// is dropped.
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
