// Sums, means and extremes along one axis.
#pragma once

#include <barecuda/any_view.hpp>

#include <optional>

namespace barecuda::ops {

/// What `reduce` computes. `min` and `max` pass a NaN on, and over no elements give infinity and minus
/// infinity. `sum` and `mean` give 0 there.
enum class Reduction { sum, mean, min, max };

/// The axis that is reduced, and how much of it counts.
struct ReduceOptions {
  std::optional<Extent> axis{};  ///< The default is the last.
  /// How many elements of the axis count. The rest may hold anything. It has the leading axes of the result.
  AnyView lengths{};
};

/// Reduces one axis. `out` has the shape of `x`, with that axis left out or of extent 1.
BARECUDA_API void reduce(const Stream& stream, Reduction reduction, const AnyView& x, const AnyView& out,
                         const ReduceOptions& options = {});

/// Gives the `i32` index of the greatest element along one axis, with the shapes of `reduce`. NaN is the
/// greatest of all, a tie goes to the lowest index, and no elements give -1.
BARECUDA_API void argmax(const Stream& stream, const AnyView& x, const AnyView& out,
                         const ReduceOptions& options = {});

}  // namespace barecuda::ops
