#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// The rows are those of `listed`: the output of a gather, or the input of a scatter.
struct RowsArguments {
  RowTiling tiling{};
  bool scatters = false;
  int word_bytes = 0;
  uint32_t table_rows = 0;   ///< An index from here on is out of range, as is a negative one.
  int64_t table_stride = 0;  ///< In bytes, for each step of an index.
  Divisor index_rows{};      ///< Rows that share one index.
  Divisor batch_indices{};   ///< Indices that lead into one table.
  int* claims = nullptr;     ///< For each row of each table, the number of the last index that names it.
  Rows indices{};
  Rows table{};  ///< At index 0.
  Rows listed{};
};

}  // namespace barecuda::frame
