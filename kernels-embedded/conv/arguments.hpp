// The arguments of the direct convolution kernels, shared by the kernels and their host code.
//
// A block computes a tile of output pixels for some of the filters. It copies the input under that tile, the
// patch, to shared memory once, and every filter tap reads it from there. Channels move in chunks of 16
// bytes.
#pragma once

#include <barecuda/device/divisor.hpp>

namespace barecuda::conv {

using device::Division;
using device::Divisor;

inline constexpr int chunk_bytes = 16;
inline constexpr int max_stages = 2;
/// The main loops read their list of taps one step ahead, and so this far past its end.
inline constexpr int spare_taps = 2;

/// The main loops.
enum class Core { depthwise, fma, mma };

/// `barecuda::Activation`, whose header is not for device code.
enum class Function : int { none, relu, gelu_tanh, gelu_erf, silu, sigmoid, tanh, leaky_relu };

// The entries: a core, the pixels and the neighbouring filters of one thread's accumulators, and the threads
// that an SM's registers must hold.
// clang-format off
#define BARECUDA_CONV_DEPTHWISE_ENTRIES(X) X(depthwise, 4, 4, 768) X(depthwise, 7, 4, 512)
#define BARECUDA_CONV_FMA_ENTRIES(X) X(fma, 4, 4, 768) X(fma, 8, 4, 512)
#define BARECUDA_CONV_MMA_ENTRIES(X) X(mma, 8, 2, 768) X(mma, 8, 4, 640) X(mma, 8, 8, 512)
// clang-format on

/// One spatial axis. A dilated filter is a dense one over every `dilation`-th pixel, so a tile takes its
/// outputs that far apart, and there are tiles for each remainder. The stride is then 1.
struct Axis {
  int inputs = 1;
  int outputs = 1;
  int padding = 0;
  Divisor dilation{};
  Divisor stride{};
  Divisor taps{};
  int input_pitch = 0;  ///< In elements, as are all pitches in global memory.
  int output_pitch = 0;
  Divisor tile{};        ///< Outputs in a tile.
  Divisor tiles{};       ///< Along the whole axis.
  Divisor remainders{};  ///< The dilation, or the outputs if they are fewer.

  [[nodiscard]] BARECUDA_HOST_DEVICE int first_output(int index) const {
    const Division place = remainders.divide(index);
    return place.quotient * tile.value * dilation.value + place.remainder;
  }
};

struct Images {
  int channels = 0;
  int channel_pitch = 0;
  int image_pitch = 0;
  bool vectors = false;  ///< A thread's channels are neighbours in memory, and aligned.
};

/// The patch in shared memory. Within a line, columns are sorted by their remainder by the stride, so that
/// neighbouring outputs always read neighbouring columns.
///
/// A folded patch suits an input of few channels. It has a column for each output, whose channels are all
/// that a filter row covers, so the main loop sees a filter that is one tap wide.
struct Patch {
  bool folded = false;
  int height = 0;
  int width = 0;
  int column_step = 1;    ///< Input pixels between columns.
  Divisor phases{};       ///< The stride, or 1 if folded.
  int phase_columns = 0;  ///< Columns with the same remainder.
  Divisor chunks{};       ///< In a pixel.
  Divisor pass_width{};   ///< The block's threads load a rectangle of pixels at once.
  Divisor pass_height{};
  int pixel_bytes = 0;
  int line_bytes = 0;
  int bytes = 0;

  [[nodiscard]] BARECUDA_HOST_DEVICE int offset(int line, int column) const {
    const Division place = phases.divide(column);
    return line * line_bytes + (place.remainder * phase_columns + place.quotient) * pixel_bytes;
  }
};

/// A slot is the filters of one warp in the `mma` core, and of one thread in the others. They all belong to
/// one bundle, which is a group, or several small ones whose weights are laid along a diagonal.
struct Filters {
  Divisor group_channels{};
  Divisor group_filters{};
  int bundle_channels = 0;
  int bundle_filters = 0;
  Divisor bundle_slots{};
  Divisor slots{};  ///< In a block: a part of one bundle, or whole bundles.
  int slices = 1;   ///< A patch holds one slice of a bundle's channels at a time.
  Divisor slice_chunks{};
  Divisor depth{};     ///< Chunks of k in a slice, over all the taps. In the `mma` core it is even.
  int line_bytes = 0;  ///< In shared memory, where a line is a filter, or in the `depthwise` core a tap.
  int pass = 1;        ///< Lines that the block's threads load at once.
  int bytes = 0;       ///< Of a slice.
  int tap_pitch = 0;
  int channel_pitch = 0;
  int filter_pitch = 0;
  bool vectors = false;
  bool mixes_groups = false;
};

/// Where a pixel lies in any tile.
struct alignas(8) TileOutput {
  std::uint32_t offset;  ///< From the tile's first output.
  std::uint32_t place;   ///< Its line in the upper half, and its column in the lower.
};

/// Offsets in shared memory, which starts with the patches.
struct Shared {
  int weights = 0;
  int bias = 0;
  int outputs = 0;  ///< A `TileOutput` for each pixel that the threads hold.
  int windows = 0;  ///< For each of those, the offset in the patch of what its first tap sees.
  int taps = 0;     ///< For each chunk of k, its offset in the patch.
  int zeros = 0;    ///< One chunk of them, which is the last.
};

struct Arguments {
  const void* x = nullptr;
  const void* w = nullptr;
  const void* bias = nullptr;      ///< Or null.
  const void* residual = nullptr;  ///< Or null.
  void* y = nullptr;
  Axis vertical{};
  Axis horizontal{};
  Images input{};
  Images output{};
  Patch patch{};
  Filters filters{};
  Shared shared{};
  Divisor columns{};  ///< Neighbouring blocks that share a tile, each for other slots.
  int rows = 1;       ///< Warps of the `mma` core, or threads of the others, that share a slot.
  int pixels = 0;     ///< That the rows hold together, which may be more than a tile has.
  int tiles = 0;
  int workers = 0;  ///< A block takes every `workers`-th tile.
  int stages = 1;
  Function activation = Function::none;
  float negative_slope = 0;
  bool widens = false;  ///< The output, the residual and the bias are FP32, though the operands have 16 bits.
};

}  // namespace barecuda::conv
