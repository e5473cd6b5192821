// A tensor in host memory that the program already owns.
#pragma once

#include <barecuda/detail/host_visible.hpp>

#include <memory>

namespace barecuda {

namespace detail {
BARECUDA_API AnyView register_host(const Stream& stream, std::span<const std::byte> host, Element element,
                                   const Shape& shape, bool writable, std::shared_ptr<const void> owner);
}

/// Host memory that the program already has, page-locked and mapped for the GPU. As a `TensorView`, it is
/// copied to and from device tensors without blocking or staging, in a capture too, and kernels can use it in
/// place. With a const `T` the memory may be a read-only mapping. Move-only.
///
/// The host must reach the memory through `read()` and `write()` while there is work on it. Dropping the last
/// of the tensor, its views and the graphs that recorded it waits for that work, and unregisters the memory.
template <class T>
class RegisteredTensor : public detail::HostVisibleTensor<T> {
 public:
  /// An empty tensor, of shape [0].
  RegisteredTensor() = default;
  /// Registers `host`, which must hold exactly the shape's elements, and last until it is unregistered.
  /// `owner` is kept until then. Throws `invalid_argument` if any of it is pinned already, or `unsupported`
  /// or `out_of_memory`.
  static RegisteredTensor of(const Stream& stream, std::span<T> host, const Shape& shape,
                             std::shared_ptr<const void> owner = {}) {
    return RegisteredTensor(detail::register_host(stream, std::as_bytes(host), detail::element_of<T>, shape,
                                                  !std::is_const_v<T>, std::move(owner)));
  }
  /// Registers `host` as a tensor of one axis.
  static RegisteredTensor of(const Stream& stream, std::span<T> host) {
    return of(stream, host, Shape{host.size()});
  }

 private:
  explicit RegisteredTensor(AnyView&& view) noexcept : detail::HostVisibleTensor<T>(std::move(view)) {}
};

}  // namespace barecuda
