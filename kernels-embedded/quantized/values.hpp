// The exact value of one weight, in FP32. The simulator's stand-in for the Hopper kernel reads tiles this
// way too.
#pragma once

#include <barecuda/half.hpp>

#include <cmath>

#include "layout.hpp"

#ifdef __CUDACC__
#include <barecuda/device/numbers.cuh>
#endif

namespace barecuda::frame::quantized {

BARECUDA_HOST_DEVICE float half_value(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return device::unpack_pair<Half>(bits).x;
#else
  return static_cast<float>(Half::from_bits(static_cast<std::uint16_t>(bits)));
#endif
}

BARECUDA_HOST_DEVICE uint32_t byte_in(const char* tile, int at) {
  return static_cast<std::uint8_t>(tile[at]);
}
BARECUDA_HOST_DEVICE uint32_t half_in(const char* tile, int at) {
  return byte_in(tile, at) | byte_in(tile, at + 1) << 8;
}

/// A weight's code, less the format's zero.
BARECUDA_HOST_DEVICE float steps_of(const char* tile, Format format, int row, int column) {
  const int group = column / group_columns, pair = column / 8 % 4, piece = column / 2 % 4;
  const int word = chunk_at(row, group) + 4 * piece;
  const Codes codes = format.codes;
  uint32_t code = codes >= Codes::bits8
                      ? byte_in(tile, word + pair / 2 * plane_bytes + pair % 2 * 2 + column % 2)
                      : half_in(tile, word + column % 2 * 2) >> 4 * pair & 15;
  // The bits of an E4M3 number, moved into an FP16 one, are 256 times too small.
  if (codes == Codes::e4m3)
    return (code & 127) == 127 ? NAN : 256 * half_value((code & 128) << 8 | (code & 127) << 7);
  if (codes == Codes::bits5 || codes == Codes::bits6) {
    const uint32_t high = half_in(tile, high_word_at(codes, row, group, piece) + column % 2 * 2);
    code |= (high >> high_shift(codes, piece, pair) & (codes == Codes::bits5 ? 1U : 3U)) << 4;
  }
  return static_cast<float>(static_cast<int>(code) - format.zero);
}

/// `part_row` counts from the start of the part, and lies in `strip`.
BARECUDA_HOST_DEVICE float weight_of(const Part& part, const char* strip, int part_row,
                                     uint32_t part_column) {
  const Format format = part.format;
  const char* tile = strip + int64_t{part_column / tile_columns} * part.tile_bytes;
  const int row = part_row % strip_rows, column = static_cast<int>(part_column % tile_columns);
  const int group = column / group_columns;
  const float steps = steps_of(tile, format, row, column);
  if (part.wide.rows != nullptr)
    return steps * *part.wide.of(part_row, static_cast<int>(part_column / group_columns));

  const char* scales = tile + code_bytes(format.codes);
  const auto half = [&](int at) { return half_value(half_in(scales, at)); };
  const auto inner = [&](int which) {
    return static_cast<float>(byte_in(scales, inner_at(row, group, which)));
  };
  if (format.scales == Scales::plain) return steps * half(scale_at(row, group));
  if (format.scales == Scales::affine)
    return fmaf(steps, half(scale_at(row, group)), half(offset_at(row, group)));
  if (format.scales == Scales::nested_affine)
    return fmaf(steps, half(outer_at(row, 0)) * inner(0), half(outer_at(row, 1)) * inner(1));
  return steps * (half(outer_at(row, 0)) * (inner(column / 16 % 2) - 128));
}

}  // namespace barecuda::frame::quantized
