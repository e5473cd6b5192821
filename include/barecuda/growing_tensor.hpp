// A tensor that grows in place, such as a KV cache.
#pragma once

#include <barecuda/tensor_view.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace barecuda {

namespace detail {
BARECUDA_API AnyView reserve_addresses(const Stream& stream, Element element, const Shape& capacity);
/// Backs and zeroes rows `from` up to `to` of what `reserve_addresses` gave.
BARECUDA_API void grow_rows(const Stream& stream, const AnyView& reserved, std::int64_t from, Extent to);
}  // namespace detail

/// Row-major device memory that grows along its first axis and never moves, as a KV cache needs. It takes
/// addresses for its whole capacity at once, and memory only as it grows, in the GPU's pages of 2 MiB. Views,
/// graphs and pending work stay valid through growth, and keep the memory as they keep any tensor's.
/// Move-only.
template <class T>
class GrowingTensor {
  static_assert(!std::is_const_v<T>, "take a TensorView<const T> of a GrowingTensor<T>'s view");

 public:
  /// An empty tensor, with no rows and no capacity.
  GrowingTensor() = default;
  /// Reserves addresses for `capacity`, and has no rows yet. The capacity may exceed the GPU's memory. Throws
  /// `unsupported` if the GPU has no virtual memory management.
  static GrowingTensor reserve(const Stream& stream, const Shape& capacity) {
    return GrowingTensor(detail::reserve_addresses(stream, detail::element_of<T>, capacity));
  }

  GrowingTensor(GrowingTensor&&) noexcept = default;
  GrowingTensor& operator=(GrowingTensor&&) noexcept = default;
  ~GrowingTensor() = default;

  /// The present extent of the first axis.
  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }
  /// The shape that it can grow to.
  [[nodiscard]] const Shape& capacity() const noexcept { return reserved_.shape(); }

  /// Gives it at least this many rows, and enqueues zeroing the new ones. If it throws `out_of_memory`, or
  /// `invalid_argument` past the capacity, the tensor is as it was. Refused inside a capture.
  void grow_to(const Stream& stream, Extent rows) {
    if (rows.value() <= rows_) return;
    detail::grow_rows(stream, reserved_, rows_, rows);
    rows_ = rows.value();
  }

  /// The rows that it has now.
  [[nodiscard]] TensorView<T> view() const { return reserved_.slice(0, 0, rows_); }
  /// The whole capacity, for a graph whose kernels read the length from device memory. Touching a row that
  /// the tensor does not have yet is a device fault, so grow it by whole tiles of those kernels.
  [[nodiscard]] const TensorView<T>& reserved() const noexcept { return reserved_; }

 private:
  explicit GrowingTensor(const AnyView& reserved) : reserved_(reserved) {}
  TensorView<T> reserved_;
  std::int64_t rows_ = 0;
};

}  // namespace barecuda
