// `TensorView`: device memory with a shape, strides and an element type that the compiler checks.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/pinned.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace barecuda {

/// A strided view of device memory that shares its ownership. As with `std::span`, a const view still writes:
/// `TensorView<const T>` is the read-only one. See `AnyView` for the contracts of the layout functions.
template <class T>
class TensorView {
  static_assert(detail::PlainData<T>, "device memory holds only trivially copyable types");

 public:
  using value_type = std::remove_const_t<T>;  ///< The element type, without `const`.

  /// An empty view, of shape [0].
  TensorView() : TensorView(detail::reinterpret(AnyView(), detail::element_of<T>, 1), Trusted{}) {}
  /// Throws unless the view's elements are `T`s, and writable unless `T` is const.
  explicit TensorView(const AnyView& view)
      : view_(detail::checked_as(view, detail::element_of<T>, !std::is_const_v<T>)) {}
  /// A writable view converts to a read-only one.
  template <class U>
    requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
  TensorView(const TensorView<U>& other) : view_(other.any().read_only()) {}

  /// Lets it be passed wherever an `AnyView` is wanted, as to every operation.
  operator const AnyView&() const noexcept { return view_; }
  /// The untyped view, which also has what this one lacks, such as `AnyView::restride`.
  [[nodiscard]] const AnyView& any() const noexcept { return view_; }

  /// The extent of each axis, outermost first.
  [[nodiscard]] const Shape& shape() const noexcept { return view_.shape(); }
  /// The step along each axis, in elements. None is negative.
  [[nodiscard]] std::span<const std::int64_t> strides() const noexcept { return view_.strides(); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return view_.size(); }
  /// Whether it has no elements. A scalar has one.
  [[nodiscard]] bool empty() const noexcept { return view_.empty(); }
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool contiguous() const noexcept { return view_.contiguous(); }
  /// The device address of the first element, for use inside `Stream::enqueue`.
  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(view_.data()); }

  /// Keeps every `step`-th index of one axis, from `begin` up to but not including `end`.
  [[nodiscard]] TensorView slice(Extent axis, Extent begin, Extent end, Extent step = 1) const {
    return {view_.slice(axis, begin, end, step), Trusted{}};
  }
  /// Fixes one axis at `index`. The result has one axis fewer.
  [[nodiscard]] TensorView select(Extent axis, Extent index) const {
    return {view_.select(axis, index), Trusted{}};
  }
  /// Axis `i` of the result is axis `order[i]` of this view.
  [[nodiscard]] TensorView permute(std::initializer_list<Extent> order) const {
    return {view_.permute(order), Trusted{}};
  }
  /// The same elements in another shape. It never copies: strides that cannot express the shape are refused.
  [[nodiscard]] TensorView reshape(const Shape& shape) const { return {view_.reshape(shape), Trusted{}}; }
  /// Views the bytes of a contiguous view as one axis of `U`.
  template <class U>
  [[nodiscard]] TensorView<U> reinterpret() const {
    static_assert(std::is_const_v<U> || !std::is_const_v<T>, "a read-only view stays read-only");
    return TensorView<U>(detail::reinterpret(view_, detail::element_of<U>, alignof(U)));
  }

  /// Uploads exactly `size()` elements; `host` may be reused on return. Refused inside a capture.
  void copy_from(const Stream& stream, std::span<const value_type> host) const
    requires(!std::is_const_v<T>)
  {
    view_.copy_from(stream, std::as_bytes(host));
  }
  /// Uploads without blocking. The buffer must hold exactly `size()` elements.
  void copy_from(const Stream& stream, const PinnedBuffer<value_type>& host) const
    requires(!std::is_const_v<T>)
  {
    host.bytes_.upload(stream, view_);
  }
  /// Copies a view of the same shape, on this or another GPU. The two must not overlap.
  template <class U>
  void copy_from(const Stream& stream, const TensorView<U>& source) const
    requires(std::is_same_v<std::remove_const_t<U>, T>)
  {
    view_.copy_from(stream, source.any());
  }
  /// Sets every element, without blocking.
  void fill(const Stream& stream, const value_type& value) const
    requires(!std::is_const_v<T>)
  {
    view_.fill(stream, std::as_bytes(std::span(&value, 1)));
  }

  /// Downloads exactly `size()` elements, and waits. Refused inside a capture.
  void copy_to(const Stream& stream, std::span<value_type> host) const {
    view_.copy_to(stream, std::as_writable_bytes(host));
  }
  /// Downloads without blocking; `host.read()` waits for it.
  void copy_to(const Stream& stream, PinnedBuffer<value_type>& host) const {
    host.bytes_.download(stream, view_);
  }
  /// The elements in row-major order. Waits; refused inside a capture.
  [[nodiscard]] std::vector<value_type> download(const Stream& stream) const
    requires(!std::is_same_v<value_type, bool>)
  {
    std::vector<value_type> host(size());
    copy_to(stream, host);
    return host;
  }

 protected:
  struct Trusted {};
  TensorView(AnyView&& view, Trusted /*unused*/) noexcept : view_(std::move(view)) {}

 private:
  AnyView view_;
};

}  // namespace barecuda
