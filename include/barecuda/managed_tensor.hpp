// A tensor in managed (unified) memory, which both the host and the GPU can touch.
#pragma once

#include <barecuda/detail/host_visible.hpp>

namespace barecuda {

namespace detail {
BARECUDA_API AnyView allocate_managed(const Stream& stream, Element element, const Shape& shape,
                                      CallSite site);
BARECUDA_API void prefetch_managed(const Stream& stream, const AnyView& tensor, bool to_host);
}  // namespace detail

/// Row-major managed memory, whose pages the driver moves to whichever of the host and the GPU touches them.
/// It is a `TensorView` like any other, and the host reaches it through `read()` and `write()`. Move-only.
///
/// On Jetson, Windows and WSL the host may not touch managed memory while any kernel runs. There `read()` and
/// `write()` wait for all of barecuda's work on the device, and a span is good until any thread enqueues
/// more.
template <class T>
class ManagedTensor : public detail::HostVisibleTensor<T> {
  static_assert(!std::is_const_v<T>, "take a TensorView<const T> of a ManagedTensor<T>");

 public:
  /// An empty tensor, of shape [0].
  ManagedTensor() = default;
  /// Allocates, and leaves the content unspecified. Throws `unsupported` if the GPU has no managed memory, or
  /// `out_of_memory`.
  static ManagedTensor uninitialized(const Stream& stream, const Shape& shape,
                                     CallSite site = CallSite::here()) {
    return ManagedTensor(detail::allocate_managed(stream, detail::element_of<T>, shape, site));
  }

  /// Enqueues moving the pages to the GPU, which is much faster than a kernel's faulting them in. It does
  /// nothing where pages do not move on demand. Refused inside a capture.
  void prefetch(const Stream& stream) const { detail::prefetch_managed(stream, *this, false); }
  /// The same, to the host.
  void prefetch_to_host(const Stream& stream) const { detail::prefetch_managed(stream, *this, true); }

 private:
  explicit ManagedTensor(AnyView&& view) noexcept : detail::HostVisibleTensor<T>(std::move(view)) {}
};

}  // namespace barecuda
