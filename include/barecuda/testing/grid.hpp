// The launch geometry that a stand-in receives. A stand-in is a host function that the simulator runs in
// place of a kernel.
#pragma once

#include <array>
#include <cstddef>

namespace barecuda::testing {

/// The geometry that a stand-in was launched with. It does the work of the whole grid in one call.
struct Grid {
  std::array<unsigned, 3> blocks{};          ///< The grid along x, y and z, in blocks.
  std::array<unsigned, 3> threads{};         ///< One block along x, y and z, in threads.
  unsigned shared_bytes = 0;                 ///< The dynamic shared memory of each block.
  std::array<unsigned, 3> cluster{1, 1, 1};  ///< One cluster along x, y and z, in blocks.

  /// The blocks in the whole grid.
  [[nodiscard]] std::size_t block_count() const noexcept {
    return std::size_t{blocks[0]} * blocks[1] * blocks[2];
  }
  /// The threads in the whole grid, not in one block.
  [[nodiscard]] std::size_t thread_count() const noexcept {
    return block_count() * threads[0] * threads[1] * threads[2];
  }
};

}  // namespace barecuda::testing
