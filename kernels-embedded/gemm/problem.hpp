// The arguments of the built-in product kernels, shared by the kernels, their host engine and the simulator.
//
// Every kernel computes D[row, column] = act(alpha * sum_k A[row, k] * B[column, k] + beta * C + bias).
// In a convolution a row is an output pixel, a column is a filter, and A is a view of the image.
#pragma once

#include <barecuda/device/divisor.hpp>

#include <cstdint>

namespace barecuda::gemm {

using device::Division;
using device::Divisor;
using std::int64_t;
using std::uint32_t;

enum class Scalar : int { f32, f16, bf16 };
enum class Mode : int { fp32, tf32, tf32x3, fp16, bf16 };
enum class Function : int { none, relu, gelu_tanh, gelu_erf, silu, sigmoid, tanh, leaky_relu };

BARECUDA_HOST_DEVICE constexpr int bytes_of(Scalar type) { return type == Scalar::f32 ? 4 : 2; }

BARECUDA_HOST_DEVICE constexpr Scalar scalar_of(Mode mode) {
  if (mode == Mode::fp16) return Scalar::f16;
  return mode == Mode::bf16 ? Scalar::bf16 : Scalar::f32;
}

/// One step of a main loop covers this many bytes of k in every row of both operands.
inline constexpr int k_block_bytes = 128;
inline constexpr int vector_bytes = 16;
inline constexpr int max_cluster_size = 8;

/// A position on the two batch axes. The groups of a convolution are its inner axis.
struct Batch {
  int outer = 0;
  int inner = 0;
};

/// All strides count elements.
struct BatchStrides {
  int64_t outer = 0;
  int64_t inner = 0;

  [[nodiscard]] BARECUDA_HOST_DEVICE int64_t offset(Batch batch) const {
    return batch.outer * outer + batch.inner * inner;
  }
};

/// How neighbouring threads share the elements of a tile, so that their accesses coalesce.
enum class Access : int {
  vectors,         ///< Rows are contiguous and aligned.
  within_rows,     ///< Element by element, neighbours in one row.
  across_rows,     ///< Element by element, neighbours in one column.
  column_vectors,  ///< Columns are contiguous and aligned, as in a B that is stored k x n.
};

struct Operand {
  const void* data = nullptr;
  int64_t row_stride = 0;
  int64_t k_stride = 0;  ///< Between channels, when the operand is an image.
  BatchStrides batch{};
  Access access = Access::within_rows;
};

/// One spatial axis of a convolution.
struct WindowAxis {
  int64_t pitch = 0;  ///< Elements between neighbouring input pixels.
  int extent = 1;     ///< Of the input.
  int stride = 1;
  int padding = 0;  ///< Before the first pixel.
  int dilation = 1;
};

struct Pixel {
  int image = 0;
  int y = 0;
  int x = 0;
};

struct Tap {
  int channel = 0;
  int dy = 0;
  int dx = 0;
};

/// Makes operand A the unfolded image, which never exists in memory.
struct Window {
  int64_t image_stride = 0;
  WindowAxis y{};
  WindowAxis x{};
  Divisor output_pixels{};
  Divisor output_width{};
  Divisor channels{};
  Divisor taps{};
  Divisor filter_width{};
  bool enabled = false;
  bool channels_last = true;  ///< k runs over (y, x, channel), else (channel, y, x), as the weights do.

  /// The input pixel under the first tap of output pixel `row`. It may lie in the padding.
  [[nodiscard]] BARECUDA_HOST_DEVICE Pixel origin(int row) const {
    const Division image = output_pixels.divide(row);
    const Division line = output_width.divide(image.remainder);
    return {image.quotient, line.quotient * y.stride - y.padding, line.remainder * x.stride - x.padding};
  }

  [[nodiscard]] BARECUDA_HOST_DEVICE Tap tap(int k) const {
    const Division split = channels_last ? channels.divide(k) : taps.divide(k);
    const Division line = filter_width.divide(channels_last ? split.quotient : split.remainder);
    return {channels_last ? split.remainder : split.quotient, line.quotient * y.dilation,
            line.remainder * x.dilation};
  }

  [[nodiscard]] BARECUDA_HOST_DEVICE bool contains(int pixel_y, int pixel_x) const {
    return static_cast<uint32_t>(pixel_y) < static_cast<uint32_t>(y.extent) &&
           static_cast<uint32_t>(pixel_x) < static_cast<uint32_t>(x.extent);
  }
};

/// Where the elements of C and D lie.
struct Placement {
  int64_t row_stride = 0;
  int64_t column_stride = 0;
  int64_t image_stride = 0;
  BatchStrides batch{};

  [[nodiscard]] BARECUDA_HOST_DEVICE int64_t row_offset(Division image_and_row) const {
    return image_and_row.quotient * image_stride + image_and_row.remainder * row_stride;
  }
};

struct Epilogue {
  void* d = nullptr;
  const void* c = nullptr;     ///< Null when beta is 0, so that nothing in C can reach D.
  const void* bias = nullptr;  ///< One value a column, or null.
  Placement at{};
  int bias_group_stride = 0;
  Divisor image_rows = Divisor::of(INT32_MAX);  ///< Rows restart at each image of an NCHW tensor.
  float alpha = 1;
  float beta = 0;
  bool widens = false;  ///< C, D and the bias are FP32, though the operands have 16 bits.
  /// B and the bias have 2 n columns. D is the activated first half times the second.
  bool gated = false;
  Function activation = Function::none;
  Access access = Access::within_rows;  ///< A vector is four columns here.
  float negative_slope = 0;
};

struct Tile {
  Batch batch{};
  int row = 0;  ///< In tiles, as is the column.
  int column = 0;
};

/// The part of one tile's k that a CTA multiplies.
struct Segment {
  int tile = 0;
  int first_block = 0;
  int blocks = 0;
  int slot = -1;           ///< Where its partial sums go, or -1 if they need no second kernel.
  bool continues = false;  ///< The same share goes on into the next tile.
};

/// Tiles whose k is shared out between CTAs through the workspace. Their blocks of k are laid end to end and
/// cut into equal shares. Each segment of a share has a slot, and a second kernel adds a tile's slots in
/// order. In a deep split every tile starts a new share; in stream-K a share may straddle two tiles.
struct Sharing {
  int first_tile = 0;  ///< The tiles before it are not shared.
  Divisor share{};     ///< In blocks of k. It is no longer than the pitch.
  Divisor pitch{};     ///< From one tile's first block to the next one's.
  int straddles = 0;   ///< 1 in stream-K, else 0.
  int slot_rows = 0;   ///< A slot is this many dense rows of a tile, in FP32.

  [[nodiscard]] BARECUDA_HOST_DEVICE int slot(int shared_tile, int block) const {
    return share.divide(shared_tile * pitch.value + block).quotient + shared_tile * straddles;
  }
};

/// Who computes what. Tiles are walked in bands of rows, so that those in flight share operands in L2.
struct Schedule {
  int tiles = 0;
  Divisor batch_tiles{};
  Divisor inner_batch{};
  Divisor band_tiles{};
  Divisor band_rows{};
  Divisor last_band_rows{};
  int last_band = 0;
  Divisor splits{};  ///< The CTAs of a cluster that share one tile's k. Their sums are added in that order.
  int k_blocks = 0;
  int split_blocks = 0;
  int stages = 0;
  int units = 0;    ///< The tiles that are not shared, then the shares.
  int workers = 0;  ///< Clusters in the grid; each takes every `workers`-th unit.
  Sharing sharing{};

  /// The unit's first segment or, if that one continues, its `second`.
  [[nodiscard]] BARECUDA_HOST_DEVICE Segment segment(int unit, bool second, int split) const {
    const auto least = [](int a, int b) { return a < b ? a : b; };
    if (unit < sharing.first_tile)
      return {unit, split * split_blocks, least(split_blocks, k_blocks - split * split_blocks)};
    const int share = unit - sharing.first_tile;
    const Division start = sharing.pitch.divide(share * sharing.share.value);
    const int tile = sharing.first_tile + start.quotient;
    const int slot = share + start.quotient * sharing.straddles;
    const int end = start.remainder + sharing.share.value;
    if (second) return {tile + 1, 0, end - sharing.pitch.value, slot + 1};
    return {tile, start.remainder, least(end, k_blocks) - start.remainder, slot,
            end > sharing.pitch.value && tile + 1 < tiles};
  }

  [[nodiscard]] BARECUDA_HOST_DEVICE Tile tile(int index) const {
    const Division batch = batch_tiles.divide(index);
    const Division axes = inner_batch.divide(batch.quotient);
    const Division band = band_tiles.divide(batch.remainder);
    const Division place = (band.quotient == last_band ? last_band_rows : band_rows).divide(band.remainder);
    return {
        {axes.quotient, axes.remainder}, band.quotient * band_rows.value + place.remainder, place.quotient};
  }
};

struct Problem {
  int m = 0;
  int n = 0;
  int k = 0;
  Schedule schedule{};
  Operand a{};
  Operand b{};
  Window window{};
  Epilogue epilogue{};
  float* partials = nullptr;  ///< The slots of the shared tiles.
};

/// How the second kernel adds up the slots. An item is four columns of one row of a shared tile.
struct Reduction {
  int tile_rows = 0;
  Divisor row_items{};
  Divisor slot_items{};
  int items = 0;
  Divisor cta_items{};  ///< Where a CTA has fewer than threads, teams of threads take the slots in turns.
};

/// How a block that starts early brings its first tile's operands from memory to L2 while it waits.
struct Prefetch {
  int bytes = 0;        ///< Of each row.
  int pace = 0;         ///< Cycles that one block of k takes to arrive.
  Divisor a_sharers{};  ///< Tiles that read the same rows of A, and fetch a share of them each.
  Divisor b_sharers{};
};

/// What the Hopper kernels need beyond the problem. Their schedule counts clusters' tiles.
struct Pipeline {
  int tile_rows = 0;        ///< 64 for each warpgroup that multiplies on the tensor cores.
  int tile_columns = 0;     ///< Of D, which in a gated product has half of the accumulators'.
  int a_box_rows = 0;       ///< Rows of A that one copy brings.
  int stage_bytes = 0;      ///< What the copies of one stage add up to.
  int slice_bytes = 0;      ///< Width of one copy: a whole block of k, or half of one.
  Divisor tap_slices{};     ///< Slices in the channels of one filter tap.
  int cluster_rows = 1;     ///< Blocks, 1 or 2, that multiply the same tile of B, and load a part each.
  int cluster_columns = 1;  ///< Likewise for A.

  int slabs = 0;        ///< Output buffers a warp; 0 sends the tile through the general epilogue.
  int slab_offset = 0;  ///< Of either kind of output, in shared memory; 0 reuses the stages.
  int barrier_offset = 0;
  Prefetch prefetch{};

  /// Whether a CTA may take more than one tile, for which its output needs a buffer of its own.
  [[nodiscard]] BARECUDA_HOST_DEVICE bool is_persistent() const { return slab_offset != 0; }
};

/// A strided tensor of four axes, to be copied to dense rows of whole vectors with zeros around it.
struct Repack {
  struct Axis {
    int64_t stride = 0;
    int extent = 1;
    int padding = 0;  ///< Zeros before the first element.
    Divisor padded{};
  };

  const void* from = nullptr;
  void* to = nullptr;
  int64_t outer_stride = 0;
  Axis middle{};
  Axis row{};
  Axis element{};
  Divisor slice_vectors{};  ///< In all the rows of one `middle` index.
  int row_vectors = 0;
  int vectors = 0;
  bool transposes = false;  ///< The source is contiguous along `row`, so neighbouring threads follow that.
};

struct Repacks {
  Repack first{};
  Repack second{};
};

}  // namespace barecuda::gemm
