#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/gpu.hpp>

#include "core/device/gpu_state.hpp"
#include "core/order/resource.hpp"

namespace barecuda::detail {

/// The library's own way into the public handles.
struct Internals {
  static GpuState& state(const Stream& stream) noexcept { return *stream.gpu_; }
  static StreamState& stream_state(const Stream& stream) noexcept { return *stream.state_; }
  static Gpu gpu(const std::shared_ptr<GpuState>& state) noexcept {
    return Gpu(Stream(state, state->own_stream));
  }
  static Stream stream(const Stream& sibling, std::shared_ptr<StreamState> state) noexcept {
    return {sibling.gpu_, std::move(state)};
  }

  static Graph graph(std::shared_ptr<GraphState> state) noexcept { return Graph(std::move(state)); }

  static const std::shared_ptr<Resource>& memory(const AnyView& view) noexcept { return view.memory_; }
  static Element element(const AnyView& view) noexcept { return view.element_; }
  /// A row-major view of memory that `memory` keeps alive.
  static AnyView view(std::shared_ptr<Resource> memory, void* data, Element element, const Shape& shape);
  /// The same memory and rights under another layout, which the caller has checked.
  static AnyView relayout(const AnyView& view, const Shape& shape, std::span<const std::int64_t> strides,
                          std::int64_t offset);
  static AnyView retype(const AnyView& view, Element element, const Shape& shape);
  static void make_exclusive(AnyView& view) noexcept { view.exclusive_ = true; }
};

inline GpuState& state_of(const Stream& stream) noexcept { return Internals::state(stream); }

/// Throws for `opaque`, which has no size.
Element element_of_dtype(DType type);

}  // namespace barecuda::detail
