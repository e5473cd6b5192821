// A product that activates the first half of its columns and multiplies it by the second, in one launch.
#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/math.hpp>

namespace barecuda::builtin {

/// Matrices whose shapes the caller has checked, and of which `out` overlaps no other.
struct GatedProduct {
  const AnyView& x;        ///< [m, k]
  const AnyView& weights;  ///< [2 n, k]
  const AnyView& bias;     ///< 2 n contiguous values of the output's type, or empty.
  const AnyView& out;      ///< [m, n], with contiguous rows.
  Activation activation;
  float negative_slope;
};

/// Returns false, and enqueues nothing, if no kernel takes these types and layouts, or if the rule expects a
/// plain product and a second pass to be faster.
[[nodiscard]] bool run_gated(const Stream& stream, const GatedProduct& operands);

}  // namespace barecuda::builtin
