#pragma once

#include "layout.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace barecuda::frame::quantized {

/// A thread of `repack` or `quantize` takes one group of one row.
inline constexpr int repack_threads = 256;
inline constexpr int repack_tiles = repack_threads / (strip_rows * tile_groups);

struct RepackArguments {
  Part part{};
  int rows = 0;
  int groups = 0;       ///< In a row.
  int block_bytes = 0;  ///< Of GGUF blocks, or 0 for a matrix of codes.
  int tiles = 0;
  Divisor strip_tiles{};
  Rows source{};
  Rows scales{};  ///< Of a matrix of codes, with a row for each row of blocks.
};

inline constexpr int expanded_per_thread = 4;

struct ExpandArguments {
  RowTiling tiling{};
  Matrix matrix{};
  Rows indices{};  ///< Left out, the rows come in order.
  Rows out{};
};

/// x and its norm. The operands share a type, and their rows are contiguous and aligned to 16 bytes.
struct Input {
  const char* x = nullptr;
  int64_t stride = 0;
  const char* weight = nullptr;
  const char* bias = nullptr;
  Type type = Type::f16;
  int columns = 0;
  float inverse_columns = 0;
  float epsilon = 0;
  bool normalizes = false;
  bool centres = false;
};

/// The rows that the tensor cores take. They are FP16, contiguous, and aligned to 16 bytes.
struct Prepared {
  char* data = nullptr;
  int64_t stride = 0;
  float* scales = nullptr;  ///< What to multiply each row by, if they were BF16.
};

inline constexpr int prepare_threads = 512;

struct PrepareArguments {
  Input input{};
  Prepared out{};
};

/// `out = activation(sums + bias) * (ups + up_bias) + residual`, where only a gated layer has `ups`.
struct Epilogue {
  int columns = 0;  ///< Of `out`.
  bool gated = false;
  Function activation = Function::none;
  float negative_slope = 0;
  Rows bias{};
  Rows up_bias{};
  Rows residual{};
  Rows out{};
};

/// The epilogue as a launch of its own, over FP32 sums that are `splits` matrices `split_bytes` apart.
struct FinishArguments {
  RowTiling tiling{};
  int splits = 1;
  int64_t split_bytes = 0;
  Rows sums{};
  Rows ups{};
  Epilogue epilogue{};
};

/// What both kinds of product take. The rows of the output and the residual lie one stride apart, and a gated
/// epilogue has halves of whole strips.
struct Product {
  int rows = 0;  ///< Of x.
  Prepared x{};
  Matrix matrix{};
  Epilogue epilogue{};
};

/// The pipeline stages in shared memory.
struct Ring {
  int stages = 0;
  int slot_bytes = 0;  ///< The largest tile of any part.
};

/// Up to 16 rows of x.
inline constexpr int few_rows_most_warps = 16;
inline constexpr int few_rows_stages = 2;  ///< More only delay the loads of x.
inline constexpr int few_rows_most_strips = 32;
inline constexpr int most_fused_rows = 2;

/// The dynamic shared memory holds the rings, then the partial sums, then x if the CTA prepares it.
struct FewRowsArguments {
  int slot_bytes = 0;  ///< The largest tile of any part.
  int warps = 0;
  int row_pairs = 0;  ///< That have partial sums: half of the rows, or 8 if there are more than 8 rows.
  int sums_at = 0;
  int x_at = 0;  ///< 0 if `product.x` is ready.
  Divisor ctas{};
  Divisor rows{};
  Product product{};
  Input input{};
};

/// More rows. A warp takes two strips, and all of the CTA's rows of x.
inline constexpr int warp_strips = 2;
inline constexpr int portable_warps = 4;
inline constexpr int portable_rows = 64;
inline constexpr int hopper_warps = 8;
inline constexpr int hopper_threads = (hopper_warps + 4) * 32;  ///< With the producer's warpgroup.
inline constexpr int hopper_most_stages = 6;
/// The epilogue passes each row of a warp's sums through shared memory, padded against bank conflicts.
inline constexpr int staged_row_floats = warp_strips * strip_rows + 4;

/// x and a tile of each strip. The swizzle of x repeats every 1024 bytes.
BARECUDA_HOST_DEVICE constexpr int hopper_stage_bytes(int rows, int slot_bytes) {
  return (rows * tile_columns * 2 + hopper_warps * warp_strips * slot_bytes + 1023) / 1024 * 1024;
}

/// Along x the grid counts tiles of x within a band, along y tiles of the weights, and along z the bands of
/// each split of k. Split s writes its sums `s * product.rows` rows further down.
struct ManyRowsArguments {
  alignas(64) uint64_t x_map[16]{};  ///< For TMA, on Hopper.
  Ring ring{};
  int split_tiles = 0;
  Divisor bands{};
  Product product{};
};

}  // namespace barecuda::frame::quantized
// NOLINTEND(modernize-avoid-c-arrays)
