#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

/// A column is one pair. The host's strides say whether its two elements are neighbours or half a row apart.
struct RopeArguments {
  RowTiling tiling{};
  float scale = 1;
  int64_t x_partner = 0;  ///< Bytes from the first element of a pair to the second.
  int64_t out_partner = 0;
  Rows positions{};
  Rows frequencies{};
  Rows x{};
  Rows out{};
};

}  // namespace barecuda::frame
