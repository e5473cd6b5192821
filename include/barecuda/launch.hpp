// The grid, block and shared memory of a kernel launch.
#pragma once

#include <barecuda/extent.hpp>
#include <barecuda/use.hpp>

#include <vector>

namespace barecuda {

/// The extents `x`, `y` and `z`, from integers of any types: `256`, or `{16, 16}`.
struct Dim3 {
  Extent x = 1;
  Extent y = 1;
  Extent z = 1;

  constexpr Dim3() = default;
  /// @{
  /// An axis that is left out has extent 1.
  template <detail::Integer I>
  constexpr Dim3(I along_x) : x(along_x) {}
  constexpr Dim3(Extent along_x, Extent along_y = 1, Extent along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
  /// @}
};

/// The geometry of one kernel launch.
struct Launch {
  Dim3 grid{};               ///< In blocks. An empty grid launches nothing.
  Dim3 block{};              ///< In threads.
  Extent shared_bytes{};     ///< Dynamic shared memory. Above 48 KiB the opt-in is made for you.
  Dim3 cluster{};            ///< Blocks per thread-block cluster; it must divide the grid.
  bool cooperative = false;  ///< All blocks resident at once, so that the grid can synchronise.
  std::vector<Use> uses{};   ///< Buffers that the kernel reaches through structs or pointer tables.
};

/// `count` divided by `per_block`, rounded up: the grid that covers `count` items. Throws `invalid_argument`
/// if `per_block` is 0.
constexpr Extent blocks_for(Extent count, Extent per_block) {
  if (per_block == 0) detail::refuse_extent(0, true);
  return count / per_block + (count % per_block == 0 ? 0 : 1);
}

}  // namespace barecuda
