#pragma once

#include "../frame/fold.hpp"

namespace barecuda::frame {

/// The enumerators of `ops::Reduction`, and then `argmax`.
enum class Statistic : int { sum, mean, min, max, argmax };

/// Both states of reduce.cu fit in this.
inline constexpr int reduce_state_floats = 2;

struct ReduceArguments {
  Fold fold{};
  Statistic statistic = Statistic::sum;
  uint32_t partial_count = 0;  ///< For each row, in the second of two launches.
  Rows out{};
};

}  // namespace barecuda::frame
