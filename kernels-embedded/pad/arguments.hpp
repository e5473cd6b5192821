#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// The enumerators of `ops::Padding`.
enum class Border : int { constant, reflect, edge };

struct PadAxis {
  Divisor outputs{};
  int inputs = 0;
  int before = 0;
  int64_t stride = 0;  ///< Of the input, in bytes.
};

/// The rows are the output's, and their columns are words.
struct PadArguments {
  RowTiling tiling{};
  Border border = Border::constant;
  int word_bytes = 0;
  uint32_t pattern = 0;  ///< The constant, repeated to fill 32 bits.
  const char* x = nullptr;
  PadAxis columns{};
  int row_axis_count = 0;
  PadAxis row_axes[7]{};  ///< Innermost first. NOLINT(modernize-avoid-c-arrays): a kernel's parameter
  Rows out{};
};

}  // namespace barecuda::frame
