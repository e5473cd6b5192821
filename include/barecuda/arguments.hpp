// Kernel arguments that are more than a scalar or a contiguous tensor.
#pragma once

#include <barecuda/tensor_view.hpp>

#include <cstdint>

namespace barecuda {

namespace detail {
template <class T>
struct RawPointer {
  T* value = nullptr;
};
template <class View>
struct Strided {
  View view;
};
}  // namespace detail

/// In a kernel's signature: a pointer and a 64-bit count, as Rust compiles a slice. Pass a tensor for it.
/// The entry may take them as two parameters, or as one of 16 bytes.
template <class T>
struct Slice {
  T* data = nullptr;       ///< The device address of the first element.
  std::uint64_t size = 0;  ///< The number of elements, not of bytes.
};

/// Passes a device pointer that barecuda neither orders nor keeps alive, unless `Launch::uses` lists its
/// buffer.
template <class T>
detail::RawPointer<T> raw_pointer(T* pointer) noexcept {
  return {pointer};
}

/// Passes the first element of a view that need not be contiguous. The kernel must be told its strides.
template <class T>
detail::Strided<TensorView<T>> strided(const TensorView<T>& view) {
  return {view};
}
/// The same, for a view whose element type is known at run time.
inline detail::Strided<AnyView> strided(const AnyView& view) { return {view}; }

}  // namespace barecuda
