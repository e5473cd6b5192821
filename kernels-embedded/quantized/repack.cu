// Makes tiles from GGUF blocks, from codes and scales, or from dense weights.
//
// None of these entries lets the next kernel start early, and `settle` runs last. So the tiles are whole
// before any product starts, which may therefore fetch them ahead of its wait.
#include <barecuda/device/activations.cuh>
#include <barecuda/device/reduce.cuh>

#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame::quantized {

BARECUDA_DEVICE uint32_t byte_at(const char* from) { return load_global<std::uint8_t>(from); }
BARECUDA_DEVICE uint32_t half_at(const char* from) { return byte_at(from) | byte_at(from + 1) << 8; }
BARECUDA_DEVICE uint32_t half_bits(float value) { return pack_pair<Half>(value, 0); }

/// The scales of a group, as the tile stores them. `inner` is for nested scales.
struct GroupScales {
  uint32_t halves[2]{};
  uint32_t inner[2]{};
};

/// A group whose codes exist already. Every source finds them by the same formula.
struct StoredGroup {
  GroupScales scales{};
  const char* low = nullptr;
  int64_t low_step = 1;
  bool two_per_byte = false;  ///< Columns 16 to 31 are the upper halves of the bytes of 0 to 15.
  int low_shift = 0;
  const char* high = nullptr;
  int high_shift = -1;  ///< Within a byte for each column. With -1, column c has bit c of four bytes.

  BARECUDA_DEVICE StoredGroup(const RepackArguments& a, int row, int group) {
    const Format format = a.part.format;
    const char* from = a.source.row(row);
    if (a.block_bytes == 0) {
      low_step = a.source.step;
      low = from + group * group_columns * low_step;
      const float whole = load_global<float>(a.part.wide.rows + row);
      scales.halves[0] = half_bits(whole == 0 ? 0 : load_global<float>(a.part.wide.of(row, group)) / whole);
    } else if (format.scales == Scales::nested_affine) {
      read_q4_k_or_q5_k(from + int64_t{group / 8} * a.block_bytes, group % 8, format.codes == Codes::bits5);
    } else if (format.scales == Scales::nested_halves) {
      read_q6_k(from + int64_t{group / 8} * a.block_bytes, group % 8);
    } else {
      read_small_block(from + int64_t{group} * a.block_bytes, format);
    }
  }

  BARECUDA_DEVICE uint32_t code(Format format, int column) const {
    const uint32_t byte = byte_at(low + (two_per_byte ? column % 16 : column) * low_step);
    if (format.codes >= Codes::bits8) return byte ^ format.zero;
    const uint32_t low_bits = byte >> (two_per_byte ? column / 16 * 4 : low_shift) & 15;
    if (format.codes == Codes::bits4) return low_bits;
    const uint32_t high_bits =
        high_shift < 0 ? byte_at(high + column / 8) >> column % 8 : byte_at(high + column) >> high_shift;
    return low_bits | (high_bits & (format.codes == Codes::bits5 ? 1 : 3)) << 4;
  }

 private:
  /// A scale, perhaps an offset, perhaps 4 bytes of fifth bits, and the other bits.
  BARECUDA_DEVICE void read_small_block(const char* block, Format format) {
    scales.halves[0] = half_at(block);
    scales.halves[1] = half_at(block + 2);
    high = block + (format.scales == Scales::affine ? 4 : 2);
    low = high + (format.codes == Codes::bits5 ? 4 : 0);
    two_per_byte = format.codes != Codes::bits8;
  }

  /// Two FP16 numbers, 12 bytes with a 6-bit scale and minimum for each of 8 groups, perhaps 32 bytes of
  /// fifth bits, and 128 of low bits. The minimum is subtracted.
  BARECUDA_DEVICE void read_q4_k_or_q5_k(const char* block, int group, bool has_fifth_bits) {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const uint32_t own = byte_at(block + 4 + 4 * which + group % 4);
      const uint32_t shared = byte_at(block + 12 + group % 4) >> 4 * which & 15;
      scales.inner[which] = group < 4 ? own & 63 : shared | own >> 6 << 4;
      scales.halves[which] = half_at(block + 2 * which) ^ which << 15;
    }
    high = block + 16;
    high_shift = group;
    low = block + (has_fifth_bits ? 48 : 16) + group / 2 * 32;
    low_shift = group % 2 * 4;
  }

  /// 128 bytes of low bits, 64 of high bits, 16 signed scales, and an FP16 number.
  BARECUDA_DEVICE void read_q6_k(const char* block, int group) {
    low = block + group / 4 * 64 + group % 2 * 32;
    low_shift = group % 4 / 2 * 4;
    high = block + 128 + group / 4 * 32;
    high_shift = group % 4 * 2;
    scales.inner[0] = byte_at(block + 192 + 2 * group) ^ 128;
    scales.inner[1] = byte_at(block + 193 + 2 * group) ^ 128;
    scales.halves[0] = half_at(block + 208);
  }
};

/// A group of dense weights. Each step is rounded by itself, to give the codes that GGUF's writers give.
struct DenseGroup {
  GroupScales scales{};

  BARECUDA_DEVICE DenseGroup(const RepackArguments& a, int row, int group)
      : source_(a.source), first_(a.source.row(row) + group * group_columns * a.source.step) {
    const Format format = a.part.format;
    float least = INFINITY, most = -INFINITY, extreme = 0;
#pragma unroll 4
    for (int column = 0; column < group_columns; ++column) {
      const float weight = at(column);
      least = fminf(least, weight);
      most = fmaxf(most, weight);
      if (fabsf(weight) > fabsf(extreme) || weight != weight) extreme = weight;
    }
    top_ = format.codes == Codes::bits4 ? 15 : format.codes == Codes::bits5 ? 31 : 255;
    float scale = format.codes == Codes::bits8 ? fabsf(extreme) / 127 : extreme / -float(format.zero);
    if (format.scales == Scales::affine) {
      scale = extreme != extreme ? extreme : (most - least) / top_;
      offset_ = least;
    }
    inverse_ = scale == 0 ? 0 : 1 / scale;
    scales.halves[0] = half_bits(scale);
    scales.halves[1] = half_bits(offset_);
  }

  BARECUDA_DEVICE uint32_t code(Format format, int column) const {
    const float steps = __fmul_rn(at(column) - offset_, inverse_);
    const float code =
        format.codes == Codes::bits8 ? roundf(steps) + format.zero : __fadd_rn(steps, format.zero + 0.5F);
    return static_cast<uint32_t>(fminf(fmaxf(code, 0), top_));
  }

 private:
  BARECUDA_DEVICE float at(int column) const {
    return load_as_float(source_.type, first_ + column * source_.step);
  }

  const Rows& source_;
  const char* first_;
  float offset_ = 0, inverse_, top_;
};

template <class Code>
BARECUDA_DEVICE void store_codes(char* tile, Codes codes, int row, int group, Code code) {
  uint32_t high = 0;
#pragma unroll 1
  for (int piece = 0; piece < 4; ++piece) {
    char* word = tile + chunk_at(row, group) + 4 * piece;
    uint32_t low = 0;
#pragma unroll 1
    for (int pair = 0; pair < 4; ++pair) {
      const uint32_t first = code(8 * pair + 2 * piece), second = code(8 * pair + 2 * piece + 1);
      if (codes >= Codes::bits8)
        store_global(word + pair / 2 * plane_bytes + pair % 2 * 2, uint16_t(first | second << 8));
      const uint32_t both = first | second << 16;
      low |= (both & 0x000f000f) << 4 * pair;
      high |= (both >> 4 & 0x000f000f) << high_shift(codes, piece, pair);
    }
    if (codes < Codes::bits8) store_global(word, low);
    if ((codes == Codes::bits5 && piece == 3) || (codes == Codes::bits6 && piece % 2 == 1)) {
      store_global(tile + high_word_at(codes, row, group, piece), high);
      high = 0;
    }
  }
}

BARECUDA_DEVICE void store_scales(char* to, Scales kind, int row, int group, const GroupScales& scales) {
  if (kind == Scales::plain || kind == Scales::affine)
    store_global(to + scale_at(row, group), uint16_t(scales.halves[0]));
  if (kind == Scales::affine) store_global(to + offset_at(row, group), uint16_t(scales.halves[1]));
  if (kind < Scales::nested_affine) return;
#pragma unroll
  for (int which = 0; which < 2; ++which) {
    store_global(to + inner_at(row, group, which), std::uint8_t(scales.inner[which]));
    if (group == 0 && (which == 0 || kind == Scales::nested_affine))
      store_global(to + outer_at(row, which), uint16_t(scales.halves[which]));
  }
}

template <class Group>
BARECUDA_DEVICE void make_tiles(const RepackArguments& a) {
  const uint32_t index = blockIdx.x * repack_tiles + threadIdx.x / (strip_rows * tile_groups);
  if (index >= a.tiles) return;
  const auto [strip, strip_tile] = a.strip_tiles.divide(index);
  const int row = threadIdx.x / tile_groups % strip_rows, group = threadIdx.x % tile_groups;
  const int matrix_row = strip * strip_rows + row, matrix_group = strip_tile * tile_groups + group;
  const bool real = matrix_row < a.rows && matrix_group < a.groups;
  const Group source(a, real ? matrix_row : 0, real ? matrix_group : 0);
  const Format format = a.part.format;
  char* tile = a.part.tiles + int64_t{index} * a.part.tile_bytes;
  store_codes(tile, format.codes, row, group,
              [&](int column) { return real ? source.code(format, column) : format.zero; });
  store_scales(tile + code_bytes(format.codes), format.scales, row, group,
               real ? source.scales : GroupScales{});
}

/// Fills `WideScales`, with a warp for each row. A row's scale is its only one, or the largest in size. It is
/// NaN if a code is, since the products of the older tiers would take that code for a number.
BARECUDA_DEVICE void widen_scales(const RepackArguments& a) {
  const uint32_t row = blockIdx.x * (repack_threads / warp_size) + warp_index();
  const WideScales& wide = a.part.wide;
  if (row >= a.rows) {
    if (row < (a.rows + strip_rows - 1U) / strip_rows * strip_rows && lane_index() == 0)
      store_global(wide.rows + row, 0.F);
    return;
  }
  const Division block_row = wide.block_rows.divide(row);
  const char* scales = a.scales.row(block_row.quotient);
  float whole = 0;
#pragma unroll 1
  for (int block = lane_index(); block < wide.blocks_per_row; block += warp_size) {
    const float scale = load_as_float(a.scales.type, scales + block * a.scales.step);
    if (block_row.remainder == 0) store_global(wide.of(row, 0) + block, scale);
    whole = fmaxf(whole, fabsf(scale));
  }
  whole = wide.blocks_per_row == 1 ? load_as_float(a.scales.type, scales) : warp_reduce(whole, Max{});
  bool has_nan = false;
  if (a.part.format.codes == Codes::e4m3) {
    const char* codes = a.source.row(row);
#pragma unroll 4
    for (int column = lane_index(); column < a.groups * group_columns; column += warp_size)
      has_nan |= (byte_at(codes + column * a.source.step) & 127) == 127;
  }
  has_nan = __any_sync(all_lanes, has_nan);
  if (lane_index() == 0) store_global(wide.rows + row, has_nan ? NAN : whole);
}

#define BARECUDA_REPACK_ENTRY(name) \
  extern "C" __global__ void __launch_bounds__(repack_threads) name(const __grid_constant__ RepackArguments a)

BARECUDA_REPACK_ENTRY(quantized_widen_scales) { widen_scales(a); }
BARECUDA_REPACK_ENTRY(quantized_repack) { make_tiles<StoredGroup>(a); }
BARECUDA_REPACK_ENTRY(quantize) { make_tiles<DenseGroup>(a); }
BARECUDA_REPACK_ENTRY(quantized_settle) {}

}  // namespace barecuda::frame::quantized
