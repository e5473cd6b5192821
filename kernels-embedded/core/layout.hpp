#pragma once

// Shared by the kernels that move strided data, their host side and their simulator stand-ins.

#include <cstdint>

namespace barecuda::layout {

inline constexpr int max_axes = 9;  // A view's eight, and the bytes of an element.
inline constexpr int tile = 32;
inline constexpr int tile_rows = 8;

struct Axis {
  std::uint64_t extent;
  std::uint64_t to_stride;  // In bytes.
  std::uint64_t from_stride;
};

/// A copy of words of 1, 2, 4, 8 or 16 bytes. Axes are innermost first.
struct Walk {
  Axis axes[max_axes];  // NOLINT(modernize-avoid-c-arrays): device code
  std::uint32_t rank;
  std::uint32_t word_bytes;
};

struct Word {
  std::uint64_t low;
  std::uint64_t high;
};

using Copy = void(void* to, const void* from, Walk walk, std::uint64_t words);
/// Axis 0 is dense in `to` and axis 1 in `from`. Each block moves tiles of the two through shared memory.
using Transpose = void(void* to, const void* from, Walk walk, std::uint64_t tiles);
using Fill = void(void* to, Word value, Walk walk, std::uint64_t words);

}  // namespace barecuda::layout
