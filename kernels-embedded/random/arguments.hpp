#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// A thread takes the four numbers of one Philox counter.
inline constexpr int randoms_per_thread = 4;

/// `out = clamp(shift + scale * variate, least, most)`, with elements counted in row-major order.
struct RandomArguments {
  uint32_t count = 0;
  bool normal = false;
  float scale = 1;
  float shift = 0;
  float least = 0;
  float most = 0;
  RowInteger seed{};
  RowInteger offset{};
  Rows out{};  ///< Each element is a row.
};

}  // namespace barecuda::frame
