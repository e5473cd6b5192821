#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// One `mma.sync` takes 16 rows of the weights as its A operand, and up to 8 rows of x as its B operand.
inline constexpr int few_rows = 8;
inline constexpr int tile_weight_rows = 16;
inline constexpr int few_rows_least_warps = 4;  // The epilogue has a thread for each of the 128 sums.
#ifndef MOST_WARPS
#define MOST_WARPS 8
#endif
inline constexpr int few_rows_most_warps = MOST_WARPS;
/// In one step, a warp takes this much of each row.
inline constexpr int step_bytes = 256;

/// `out = activation(norm(x) weights^T + bias) + residual`. The rows of x and of the weights, and the norm's
/// weight and bias, are contiguous, aligned to 16 bytes, and of one type.
struct FewRowsArguments {
  int rows = 0;
  int columns = 0;  ///< Of the output.
  int row_bytes = 0;
  int ahead_bytes = 0;  ///< How far along each row the weights are prefetched, in whole steps of the CTA.
  bool gated = false;
  bool centres = false;
  Function activation = Function::none;
  float negative_slope = 0;
  float epsilon = 0;
  const char* weights = nullptr;
  int64_t weight_stride = 0;
  const char* norm_weight = nullptr;
  const char* norm_bias = nullptr;
  Rows x{};
  Rows bias{};
  Rows residual{};
  Rows out{};
};

}  // namespace barecuda::frame
