// Unpacks tiles from shared memory into pairs of FP16 numbers for the tensor cores.
#pragma once

#include <barecuda/device/mma.cuh>

#include "../frame/access.cuh"
#include "arguments.hpp"

namespace barecuda::frame::quantized {

template <class T>
BARECUDA_DEVICE T read(const char* shared) {
  return *reinterpret_cast<const T*>(shared);
}

// Arithmetic on pairs of FP16 numbers.

BARECUDA_DEVICE uint32_t subtract_pairs(uint32_t a, uint32_t b) {
  asm("sub.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

BARECUDA_DEVICE uint32_t multiply_pairs(uint32_t a, uint32_t b) {
  asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

BARECUDA_DEVICE uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c) {
  asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

/// One of the two numbers, twice. The assembler makes it a modifier of the operand.
BARECUDA_DEVICE uint32_t repeat(uint32_t pair, int half) {
  if (half == 0) asm("{ .reg .b16 x, y; mov.b32 {x, y}, %0; mov.b32 %0, {x, x}; }" : "+r"(pair));
  if (half == 1) asm("{ .reg .b16 x, y; mov.b32 {x, y}, %0; mov.b32 %0, {y, y}; }" : "+r"(pair));
  return pair;
}

/// `bits & mask | rest`, which the compiler would make two instructions.
BARECUDA_DEVICE uint32_t insert(uint32_t bits, uint32_t mask, uint32_t rest) {
  asm("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(bits) : "r"(mask), "r"(rest));
  return bits;
}

inline constexpr uint32_t twice = 0x10001;
/// With an integer in bit 0 and up, this is 1024 plus that integer.
inline constexpr uint32_t pair_of_1024 = 0x6400 * twice;
/// Likewise 64 plus an integer in bit 4 and up.
inline constexpr uint32_t pair_of_64 = 0x5400 * twice;
inline constexpr uint32_t pair_of_1 = 0x3c00 * twice;

/// The lower or upper two bytes of a word, less `zero`.
BARECUDA_DEVICE uint32_t pair_from_bytes(uint32_t word, int half, uint32_t zero) {
  return subtract_pairs(__byte_perm(word, pair_of_1024, half == 0 ? 0x5150 : 0x5352),
                        pair_of_1024 + zero * twice);
}

BARECUDA_DEVICE uint32_t pair_from_e4m3(uint32_t word, int half) {
#if __CUDA_ARCH__ >= 900
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(word) : "h"(uint16_t(word >> 16 * half)));
  return word;
#else
  constexpr uint32_t pair_of_256 = 0x5c00 * twice;
  const uint32_t spread = __byte_perm(word, 0, half == 0 ? 0x1404 : 0x3424);
  return multiply_pairs(insert(spread >> 1, 0x3f80 * twice, spread & 0x8000 * twice), pair_of_256);
#endif
}

/// How the four lanes of a quad share the two rows of a tile that they have.
enum class Share {
  groups,  ///< Lane t has all of group t, and so one scale for each row. x must be permuted to match.
  pieces,  ///< Lane t has piece t of each group, which keeps k in order.
};

/// A lane's share of a tile in shared memory: four pieces of each of two rows. The whole warp makes it.
template <Codes codes, Share share>
class Unpacker {
 public:
  BARECUDA_DEVICE Unpacker(const char* tile, Format format) : zero_(format.zero) {
    const int lane = lane_index();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int plane = 0; plane < planes; ++plane) {
        const char* chunks = tile + plane * plane_bytes + chunk_at(8 * half, 0);
        uint32_t(&words)[4] = words_[half][plane];
        if constexpr (share == Share::groups) {
          const auto chunk = read<uint4>(chunks + chunk_at(lane / 4, lane % 4));
          words[0] = chunk.x, words[1] = chunk.y, words[2] = chunk.z, words[3] = chunk.w;
        } else {
          ldmatrix(words, shared_address(chunks + chunk_at(lane % 8, lane / 8)));
        }
      }
    }
    if constexpr (has_high_bits) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        high_[i] = read<uint2>(tile + high_word_at(codes, lane / 4, group_of(i), piece_of(i)));
    }
    read_scales(tile + code_bytes(codes), format.scales);
  }

  /// Pair `j` of the lane's piece `i`, in its upper row (`half` 0) or its lower one.
  BARECUDA_DEVICE uint32_t pair(int half, int i, int j) const {
    const int group = i % groups;
    const uint32_t steps = steps_of(half, i, j);
    if constexpr (codes <= Codes::bits5)
      return fma_pairs(steps, repeat(first_[group], half), repeat(second_[group], half));
    return multiply_pairs(steps,
                          repeat(codes == Codes::bits6 && j >= 2 ? second_[group] : first_[group], half));
  }

 private:
  static constexpr int planes = codes >= Codes::bits8 ? 2 : 1;
  static constexpr int groups = share == Share::groups ? 1 : tile_groups;
  static constexpr bool has_high_bits = codes == Codes::bits5 || codes == Codes::bits6;

  BARECUDA_DEVICE static int group_of(int i) { return share == Share::groups ? lane_index() % 4 : i; }
  BARECUDA_DEVICE static int piece_of(int i) { return share == Share::groups ? i : lane_index() % 4; }

  BARECUDA_DEVICE void read_scales(const char* scales, Scales kind) {
    const int row = lane_index() / 4;
    const auto each_group = [&](auto visit) {
#pragma unroll
      for (int i = 0; i < groups; ++i) visit(i, group_of(i));
    };
    if (codes == Codes::bits6 || (codes <= Codes::bits5 && kind == Scales::nested_affine)) {
      constexpr uint32_t zero = codes == Codes::bits6 ? 128 : 0;
      const auto first = read<uint32_t>(scales + outer_at(row, 0));
      const auto second = codes == Codes::bits6 ? first : read<uint32_t>(scales + outer_at(row, 1));
      each_group([&](int i, int group) {
        const auto inner = read<uint32_t>(scales + inner_at(row, group, 0));
        first_[i] = multiply_pairs(pair_from_bytes(inner, 0, zero), first);
        second_[i] = multiply_pairs(pair_from_bytes(inner, 1, zero), second);
      });
    } else {
      each_group([&](int i, int group) {
        first_[i] = codes >= Codes::bits8 && kind == Scales::none
                        ? pair_of_1
                        : read<uint32_t>(scales + scale_at(row, group));
        second_[i] = kind == Scales::affine ? read<uint32_t>(scales + offset_at(row, group)) : 0;
      });
    }
  }

  /// The codes less their zero, exactly.
  BARECUDA_DEVICE uint32_t steps_of(int half, int i, int j) const {
    if constexpr (codes == Codes::e4m3) {
      return pair_from_e4m3(words_[half][j / 2][i], j % 2);
    } else if constexpr (codes == Codes::bits8) {
      return pair_from_bytes(words_[half][j / 2][i], j % 2, 128);
    } else {
      const int shift = j % 2 * 4;
      const uint32_t base = j % 2 == 0 ? pair_of_1024 : pair_of_64;
      uint32_t bits = insert(words_[half][0][i] >> j / 2 * 8, 15 * twice << shift, base);
      if constexpr (has_high_bits) {
        const uint32_t word = half == 0 ? high_[i].x : high_[i].y;
        const uint32_t high = __funnelshift_r(word, word, high_shift(codes, piece_of(i), j / 2 * 2) + 28);
        bits = insert(high, (codes == Codes::bits5 ? 0x10 : 0x30) * twice << shift, bits);
      }
      return subtract_pairs(bits, base + (zero_ * twice << shift));
    }
  }

  uint32_t zero_;
  uint32_t words_[2][planes][4];
  uint2 high_[4];
  /// Each holds both rows' numbers. The second is the offset, or the scale of the group's second half.
  uint32_t first_[groups], second_[groups];
};

/// The format of a strip that the whole warp has, by a route that shows the assembler that it does.
BARECUDA_DEVICE Format uniform_format(const Strip& strip) {
  static_assert(sizeof(Format) == sizeof(uint32_t));
  const uint32_t bits = warp_uniform(reinterpret_cast<const uint32_t&>(strip.format));
  return {Codes(bits & 255), Scales(bits >> 8 & 255), uint16_t(bits >> 16)};
}

/// Calls `use` with the tile's `Unpacker`. Choosing it for each tile lets one launch take joined formats.
template <Share share, class Use>
BARECUDA_DEVICE void unpack(const char* tile, Format format, Use use) {
  if (format.codes == Codes::bits4) return use(Unpacker<Codes::bits4, share>(tile, format));
  if (format.codes == Codes::bits6) return use(Unpacker<Codes::bits6, share>(tile, format));
  if (format.codes == Codes::bits8) return use(Unpacker<Codes::bits8, share>(tile, format));
  if (format.codes == Codes::bits5) return use(Unpacker<Codes::bits5, share>(tile, format));
  use(Unpacker<Codes::e4m3, share>(tile, format));
}

}  // namespace barecuda::frame::quantized
