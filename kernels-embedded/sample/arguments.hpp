#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

inline constexpr int sample_threads = 1024;

/// A CTA takes a row.
struct SampleArguments {
  uint32_t columns = 0;
  float rate = 1;  ///< log2(e) over the temperature.
  float top_p = 1;
  RowInteger seed{};
  RowInteger offset{};
  Rows logits{};
  Rows tokens{};  ///< The token of each column, where top-k has chosen the columns.
  Rows out{};
};

}  // namespace barecuda::frame
