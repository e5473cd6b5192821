#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// One `mma.sync` takes a tile of 16 rows of the weights as its A operand, and up to 8 rows of x as its B.
inline constexpr int few_rows = 8;
inline constexpr int tile_weight_rows = 16;
inline constexpr int few_rows_least_warps = 4;  // The epilogue has a thread for each of the 128 sums.
/// Two CTAs of this size fit an SM, so that one streams while the other starts or finishes.
inline constexpr int few_rows_most_warps = 8;
/// In one step, a warp takes this much of each row.
inline constexpr int step_bytes = 256;

/// The distance between normalised rows in shared memory. Neighbours start in different banks.
BARECUDA_HOST_DEVICE constexpr int normalized_row_bytes(int row_bytes) {
  return (row_bytes + 63) / 128 * 128 + 64;
}

/// A norm that a kernel applies to x itself. Its weight and bias are laid out as a row of x is, or are null.
struct FusedNorm {
  bool given = false;
  bool centres = false;
  float epsilon = 0;
  int row_thread_bits = 0;  ///< A power of two of threads, and at least 16, shares a row.
  const char* weight = nullptr;
  const char* bias = nullptr;
};

/// `out = activation(norm(x) weights^T + bias) + residual`. The rows of x and of the weights are contiguous,
/// aligned to 16 bytes, and of one type.
struct FewRowsArguments {
  int rows = 0;
  int columns = 0;  ///< Of the output.
  int row_bytes = 0;
  int tiles = 0;
  int tile_steps = 0;
  bool gated = false;
  Function activation = Function::none;
  float negative_slope = 0;
  const char* weights = nullptr;
  int64_t weight_stride = 0;
  FusedNorm norm{};
  Rows x{};
  Rows bias{};
  Rows residual{};
  Rows out{};
};

}  // namespace barecuda::frame
