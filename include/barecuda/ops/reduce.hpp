#pragma once

#include <barecuda/any_view.hpp>

#include <optional>

namespace barecuda::ops {

/// `min` and `max` pass a NaN on. Over no elements they give infinity and minus infinity, and the others give
/// 0.
enum class Reduction { sum, mean, min, max };

struct ReduceOptions {
  std::optional<Extent> axis{};  ///< The last, if left out.
  /// Only this many elements of the axis count, and the rest may hold anything. It has the first axes of the
  /// result, each in full or as 1.
  AnyView lengths{};
};

/// `out` has the shape of `x`, with the axis left out or 1.
BARECUDA_API void reduce(const Stream& stream, Reduction reduction, const AnyView& x, const AnyView& out,
                         const ReduceOptions& options = {});

/// The same for the `i32` index of the greatest element. NaN is the greatest of all, a tie goes to the lowest
/// index, and no elements give -1.
BARECUDA_API void argmax(const Stream& stream, const AnyView& x, const AnyView& out,
                         const ReduceOptions& options = {});

}  // namespace barecuda::ops
