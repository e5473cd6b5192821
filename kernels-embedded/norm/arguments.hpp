#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

inline constexpr int norm_threads = 1024;

struct NormArguments {
  RowTiling tiling{};
  Pass pass = Pass::whole;
  bool centres = false;  ///< Whether the mean is subtracted.
  float epsilon = 0;
  float inverse_columns = 1;
  void* partials = nullptr;  ///< Four floats for each chunk: a pivot, a count, and two sums about the pivot.
  Rows x{};
  Rows residual{};
  Rows sum{};
  Rows weight{};
  Rows bias{};
  Rows out{};
};

}  // namespace barecuda::frame
