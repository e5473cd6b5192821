// `DeviceTensor`, which allocates and owns device memory.
#pragma once

#include <barecuda/tensor_view.hpp>

#include <concepts>
#include <span>
#include <type_traits>

namespace barecuda {

/// Row-major device memory, aligned to 256 bytes. Move-only, so that sharing is spelled out: take a `view()`.
/// The memory goes back once the tensor, its views, the graphs that recorded it and its pending work are
/// gone. Once made on one stream it may be used on any, at once. Making one may throw `out_of_memory`.
template <class T>
class DeviceTensor : public TensorView<T> {
  static_assert(!std::is_const_v<T>, "take a TensorView<const T> of a DeviceTensor<T>");

 public:
  /// An empty tensor, of shape [0].
  DeviceTensor() = default;

  /// Allocates, and leaves the content unspecified.
  static DeviceTensor uninitialized(const Stream& stream, const Shape& shape,
                                    CallSite site = CallSite::here()) {
    return DeviceTensor(detail::allocate(stream, detail::element_of<T>, shape, site));
  }
  /// Allocates, and enqueues setting every byte to 0.
  static DeviceTensor zeros(const Stream& stream, const Shape& shape, CallSite site = CallSite::here()) {
    return DeviceTensor(detail::allocate_zeros(stream, detail::element_of<T>, shape, site));
  }
  /// Allocates, and copies from the host. `host` must hold exactly the shape's elements, and may be reused on
  /// return. Refused inside a capture.
  static DeviceTensor upload(const Stream& stream, std::span<const T> host, const Shape& shape,
                             CallSite site = CallSite::here()) {
    DeviceTensor tensor = uninitialized(stream, shape, site);
    tensor.copy_from(stream, host);
    return tensor;
  }
  /// Uploads `host` as a tensor of one axis.
  template <std::same_as<CallSite> Site = CallSite>  // A template, so that braces always mean a shape.
  static DeviceTensor upload(const Stream& stream, std::span<const T> host, Site site = CallSite::here()) {
    return upload(stream, host, Shape{host.size()}, site);
  }

  DeviceTensor(DeviceTensor&&) noexcept = default;
  DeviceTensor& operator=(DeviceTensor&&) noexcept = default;
  ~DeviceTensor() = default;

  /// A copyable view that shares the memory, and keeps it alive.
  [[nodiscard]] TensorView<T> view() const { return *this; }

 private:
  explicit DeviceTensor(AnyView&& view) noexcept : TensorView<T>(std::move(view), {}) {}
};

}  // namespace barecuda
