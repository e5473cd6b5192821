// Max and average pooling of images.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/conv.hpp>

#include <optional>

namespace barecuda::ops {

/// What each window gives: its `max`, which passes a NaN on, or its `average`.
enum class Pooling { max, average };

/// The window of `pool2d`, and what happens at the edges.
struct PoolOptions {
  Spatial window = 2;               ///< Its height and width, in pixels.
  std::optional<Spatial> stride{};  ///< The step between windows. The default is the window.
  Spatial padding = 0;              ///< Added on each side. It is at most half the window.
  Layout layout = Layout::nchw;     ///< The order of the axes of `x` and `out`.
  bool round_up = false;            ///< A last window may hang over the edge, as with PyTorch's `ceil_mode`.
  bool counts_padding = true;       ///< An average counts the padding as zeros. If false, it leaves it out.
};

/// Reduces each window of each channel to one pixel. Along each spatial axis, `out` has `(extent + 2 *
/// padding - window) / stride + 1` pixels.
BARECUDA_API void pool2d(const Stream& stream, Pooling pooling, const AnyView& x, const AnyView& out,
                         const PoolOptions& options = {});

}  // namespace barecuda::ops
