#pragma once

#include <barecuda/raw/driver_types.hpp>
#include <barecuda/tensor_map.hpp>

#include <array>
#include <cstdint>
#include <optional>

namespace barecuda::detail {

/// A tensor as the copy engine sees it, innermost axis first.
struct TensorMapLayout {
  /// Makes the box run over the windows of a convolution, on axes (channel, x, y, image).
  struct Unfolding {
    std::array<int, 2> lower{};  ///< From the image's first pixel to the first window's corner.
    std::array<int, 2> upper{};  ///< From its last pixel to the last window's corner.
    std::array<unsigned, 2> stride{};
  };

  const void* data = nullptr;
  unsigned element_bytes = 0;
  unsigned rank = 0;
  std::array<std::uint64_t, 5> extents{};
  std::array<std::uint64_t, 4> stride_bytes{};  ///< Of the axes after the first.
  std::array<unsigned, 5> box{1, 1, 1, 1, 1};
  Swizzle swizzle = Swizzle::none;
  bool round_to_tf32 = false;
  std::optional<Unfolding> unfolding{};
};

/// The layout must be within the copy engine's limits.
raw::TensorMapBytes encode(const Stream& stream, const TensorMapLayout& layout);

}  // namespace barecuda::detail
