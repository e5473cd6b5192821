#pragma once

#include <array>
#include <cstddef>

namespace barecuda::testing {

/// The geometry that a stand-in was launched with. It does the work of the whole grid in one call.
struct Grid {
  std::array<unsigned, 3> blocks{};
  std::array<unsigned, 3> threads{};
  unsigned shared_bytes = 0;
  std::array<unsigned, 3> cluster{1, 1, 1};

  [[nodiscard]] std::size_t block_count() const noexcept {
    return std::size_t{blocks[0]} * blocks[1] * blocks[2];
  }
  [[nodiscard]] std::size_t thread_count() const noexcept {
    return block_count() * threads[0] * threads[1] * threads[2];
  }
};

}  // namespace barecuda::testing
