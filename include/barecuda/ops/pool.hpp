#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/conv.hpp>

#include <optional>

namespace barecuda::ops {

/// `max` passes a NaN on.
enum class Pooling { max, average };

struct PoolOptions {
  Spatial window = 2;
  std::optional<Spatial> stride{};  ///< The window, if left out.
  Spatial padding = 0;              ///< At most half the window.
  Layout layout = Layout::nchw;     ///< The order of the axes of `x` and `out`.
  bool round_up = false;            ///< A last window may hang over the edge, as with PyTorch's `ceil_mode`.
  bool counts_padding = true;       ///< An average takes the padding as zeros, and does not leave it out.
};

/// Along each spatial axis, `out` has `(extent + 2 * padding - window) / stride + 1` pixels.
BARECUDA_API void pool2d(const Stream& stream, Pooling pooling, const AnyView& x, const AnyView& out,
                         const PoolOptions& options = {});

}  // namespace barecuda::ops
