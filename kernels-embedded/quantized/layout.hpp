// The one layout of quantised weights, for every format and tier.
//
// A matrix is cut into strips of 16 rows, which is one A operand of the tensor cores, and a strip into tiles
// of 128 columns. The tiles of a strip follow each other, and each is a run of bytes that holds all that its
// weights need: their codes, then their scales. Rows and columns past the edge are padding.
//
// A row of a tile is four groups of 32 weights, which share their scales. A group is four pieces. Piece t has
// four pairs, and pair j is columns 8 j + 2 t and the next, so a piece is what lane t of a quad gives to two
// steps of `mma`. A pair's codes lie 16 bits apart, where one mask turns them into two FP16 numbers.
#pragma once

#include "../frame/rows.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace barecuda::frame::quantized {

inline constexpr int strip_rows = 16;
inline constexpr int group_columns = 32;
inline constexpr int tile_groups = 4;
inline constexpr int tile_columns = tile_groups * group_columns;
inline constexpr int max_parts = 8;
/// A grid has at most 65535 CTAs along y and z. The same limit holds for the rows of x.
inline constexpr int most_rows = 8000000;
inline constexpr int most_columns = 1 << 30;

/// Integer codes are unsigned, and count from `Format::zero`.
enum class Codes : std::uint8_t { bits4, bits5, bits6, bits8, e4m3 };

enum class Scales : std::uint8_t {
  none,           ///< The row's scale is the only one.
  plain,          ///< An FP16 scale for each group.
  affine,         ///< That, and an FP16 offset.
  nested_affine,  ///< A scale and an offset, each a byte for the group times an FP16 number for the row.
  nested_halves,  ///< A scale for each half of a group: a byte, counted from 128, times one FP16 number.
};

BARECUDA_HOST_DEVICE constexpr int code_bytes(Codes codes) {
  const int bits = codes >= Codes::bits8 ? 8 : 4 + static_cast<int>(codes);
  return strip_rows * tile_columns * bits / 8;
}

/// A weight is `(code - zero) * scale + offset`.
struct alignas(4) Format {
  Codes codes = Codes::bits4;
  Scales scales = Scales::none;
  std::uint16_t zero = 0;

  [[nodiscard]] constexpr int tile_bytes() const {
    constexpr int scale_bytes[] = {0, 128, 256, 192, 160};
    return code_bytes(codes) + scale_bytes[static_cast<int>(scales)];
  }
};

inline constexpr int least_tile_bytes = Format{Codes::bits4, Scales::none}.tile_bytes();
inline constexpr int most_tile_bytes = Format{Codes::bits8, Scales::plain}.tile_bytes();

// Where things lie in a tile. Rows r and r + 8 go to the same lanes, so their scales are neighbours.

/// Sixteen bytes with a word for each piece. The swizzle suits both a lane that reads all of them and
/// `ldmatrix`. A word holds the low four bits of pair j's codes at bits 4 j and 16 + 4 j. Codes of 8 bits are
/// bytes in the order of their columns, with pairs 2 and 3 in a second chunk, `plane_bytes` further on.
BARECUDA_HOST_DEVICE constexpr int chunk_at(int row, int group) {
  return row / 8 * 512 + group * 128 + ((row % 8) ^ (2 * group)) * 16;
}
inline constexpr int plane_bytes = 1024;

/// The word that has the fifth bits, or the fifth and sixth, of a piece.
BARECUDA_HOST_DEVICE constexpr int high_word_at(Codes codes, int row, int group, int piece) {
  return plane_bytes + (codes == Codes::bits6 ? piece / 2 * 256 : 0) + (row % 8 * 4 + group) * 8 +
         row / 8 * 4;
}
/// Their place in each half of that word. Pairs 0 and 1, and 2 and 3, are 4 bits apart as their low bits are.
BARECUDA_HOST_DEVICE constexpr int high_shift(Codes codes, int piece, int pair) {
  return pair % 2 * 4 +
         (codes == Codes::bits6 ? pair / 2 * 2 + piece % 2 * 8 : pair / 2 + piece % 2 * 2 + piece / 2 * 8);
}

/// The rest count from the end of the codes. A group's FP16 scale and offset:
BARECUDA_HOST_DEVICE constexpr int scale_at(int row, int group) {
  return (row % 8 * 4 + group) * 4 + row / 8 * 2;
}
BARECUDA_HOST_DEVICE constexpr int offset_at(int row, int group) { return 128 + scale_at(row, group); }
/// The first or second byte of nested scales, and the FP16 number that multiplies it.
BARECUDA_HOST_DEVICE constexpr int inner_at(int row, int group, int which) {
  return scale_at(row % 8, group) + which * 2 + row / 8;
}
BARECUDA_HOST_DEVICE constexpr int outer_at(int row, int which) {
  return 128 + which * 32 + row % 8 * 4 + row / 8 * 2;
}

/// Scales that came as floating tensors need not fit FP16, so they are kept whole beside the tiles. The
/// products use a scale for each row, and in the tiles each block's scale divided by that one.
struct WideScales {
  float* rows = nullptr;  ///< Null for the other formats.
  float* blocks = nullptr;
  int blocks_per_row = 0;
  Divisor block_rows{};
  Divisor block_groups{};

  [[nodiscard]] BARECUDA_HOST_DEVICE float* of(int row, int group) const {
    return blocks + int64_t{block_rows.divide(row).quotient} * blocks_per_row +
           block_groups.divide(group).quotient;
  }
};

/// Strips of one format.
struct Part {
  char* tiles = nullptr;
  int first_strip = 0;
  int tile_bytes = 0;
  Format format{};
  WideScales wide{};
};

struct alignas(16) Strip {
  const char* tiles = nullptr;
  int tile_bytes = 0;
  Format format{};
  const float* row_scales = nullptr;  ///< Null if the format has none.
};

struct Matrix {
  int rows = 0;
  int columns = 0;
  int strips = 0;
  int strip_tiles = 0;
  int part_count = 0;
  Part parts[max_parts]{};

  [[nodiscard]] BARECUDA_HOST_DEVICE const Part& part_of(int strip) const {
    int index = 0;
    while (index + 1 < part_count && parts[index + 1].first_strip <= strip) ++index;
    return parts[index];
  }

  [[nodiscard]] BARECUDA_HOST_DEVICE Strip strip(int index) const {
    const Part& part = part_of(index);
    const int64_t place = index - part.first_strip;
    return {part.tiles + place * strip_tiles * part.tile_bytes, part.tile_bytes, part.format,
            part.wide.rows == nullptr ? nullptr : part.wide.rows + place * strip_rows};
  }
};

}  // namespace barecuda::frame::quantized
// NOLINTEND(modernize-avoid-c-arrays)
