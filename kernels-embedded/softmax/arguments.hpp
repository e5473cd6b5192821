#pragma once

#include "../frame/rows.hpp"

namespace barecuda::frame {

inline constexpr int softmax_threads = 1024;

struct SoftmaxArguments {
  RowTiling tiling{};
  Pass pass = Pass::whole;
  bool logarithm = false;
  float scale = 1;
  void* partials = nullptr;  ///< Two floats for each chunk: its maximum, and its sum relative to that.
  Rows x{};
  Rows out{};
};

}  // namespace barecuda::frame
