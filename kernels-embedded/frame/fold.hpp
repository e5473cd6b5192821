// A fold turns each row of an operand into one result. Its rows may run along any axis.
#pragma once

#include "rows.hpp"

namespace barecuda::frame {

inline constexpr int fold_threads = 256;

/// The bits of a thread's index are divided between its lane, which is its place among the threads that share
/// a row, and its slot, which is its row in the CTA. Whichever steps through adjacent memory has the low
/// bits.
struct Fold {
  Rows x{};
  Rows lengths{};
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t chunk_columns = 0;
  Divisor chunks{};
  uint32_t lanes = 1;
  uint32_t slots = 1;
  int lane_shift = 0;
  int slot_shift = 0;
  void* partials = nullptr;  ///< A state for each chunk of each row.
};

}  // namespace barecuda::frame
