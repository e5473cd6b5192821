// `AnyView`: device memory with a shape, strides and an element type that is known at run time.
#pragma once

#include <barecuda/call_site.hpp>
#include <barecuda/detail/element.hpp>
#include <barecuda/dtype.hpp>
#include <barecuda/export.hpp>
#include <barecuda/shape.hpp>
#include <barecuda/stream.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>

namespace barecuda {

/// A strided view of device memory whose element type is known at run time. Every `DeviceTensor` and
/// `TensorView` converts to one. It shares ownership of the memory; making a view enqueues nothing.
/// An axis, index or layout that the view lacks throws `invalid_argument`.
class BARECUDA_API AnyView {
 public:
  /// An empty view, of shape [0].
  AnyView() noexcept : shape_(Shape::of_no_elements()) {}
  /// New row-major memory with unspecified content. Throws `out_of_memory`.
  static AnyView uninitialized(const Stream& stream, DType type, const Shape& shape,
                               CallSite site = CallSite::here());

  /// The element type. It is `DType::opaque` for a struct.
  [[nodiscard]] DType dtype() const noexcept { return element_.type; }
  /// The size of one element, which is known even when the type is opaque.
  [[nodiscard]] std::size_t element_bytes() const noexcept { return element_.bytes; }
  /// The extent of each axis, outermost first.
  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  /// The step along each axis, in elements. None is negative.
  [[nodiscard]] std::span<const std::int64_t> strides() const noexcept {
    return {strides_.data(), shape_.rank()};
  }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return shape_.size(); }
  /// Whether it has no elements. A scalar has one.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool contiguous() const noexcept { return contiguous_; }
  /// False for a view from `read_only`, and for one whose layout may repeat an element.
  [[nodiscard]] bool writable() const noexcept { return writable_; }
  /// The device address of the first element, for use inside `Stream::enqueue`.
  [[nodiscard]] void* data() const noexcept { return data_; }
  /// The number of elements from the first to the last, with the gaps between them.
  [[nodiscard]] std::size_t span_size() const noexcept;

  /// Keeps every `step`-th index of one axis, from `begin` up to but not including `end`.
  [[nodiscard]] AnyView slice(Extent axis, Extent begin, Extent end, Extent step = 1) const;
  /// Fixes one axis at `index`. The result has one axis fewer.
  [[nodiscard]] AnyView select(Extent axis, Extent index) const;
  /// Axis `i` of the result is axis `order[i]` of this view.
  [[nodiscard]] AnyView permute(std::initializer_list<Extent> order) const;
  /// The same elements in another shape. It never copies: strides that cannot express the shape are refused.
  [[nodiscard]] AnyView reshape(const Shape& shape) const;
  /// Any layout that starts `offset` elements in and stays within `span_size()`. A layout that may repeat
  /// an element, as a stride of 0 does, is read-only.
  [[nodiscard]] AnyView restride(const Shape& shape, std::span<const std::int64_t> strides,
                                 Extent offset = 0) const;
  /// Views the bytes of a contiguous view as one axis of another type.
  [[nodiscard]] AnyView reinterpret(DType type) const;
  /// The same view, which `writes()` and every call that would write it then refuse.
  [[nodiscard]] AnyView read_only() const;

  /// Copies a view of the same shape and type; either may be strided. The two must not overlap.
  void copy_from(const Stream& stream, const AnyView& source) const;
  /// Uploads exactly this view's elements, in row-major order. `host` may be reused on return.
  /// Refused inside a capture.
  void copy_from(const Stream& stream, std::span<const std::byte> host) const;
  /// Downloads exactly this view's elements, in row-major order, and waits. Refused inside a capture.
  void copy_to(const Stream& stream, std::span<std::byte> host) const;
  /// Sets every element to the bytes of one element.
  void fill(const Stream& stream, std::span<const std::byte> element) const;

  friend Use reads(const AnyView& view);
  friend Use writes(const AnyView& view);

 private:
  friend detail::Internals;
  explicit AnyView(const Shape& shape) noexcept : shape_(shape) {}
  [[noreturn]] void refuse_use() const;

  std::shared_ptr<detail::Resource> memory_;
  void* data_ = nullptr;
  detail::Element element_;
  bool contiguous_ = true;
  bool writable_ = true;
  bool exclusive_ = false;  // Even a read is ordered like a write.
  Shape shape_;
  std::array<std::int64_t, max_rank> strides_{1};
};

/// Declares a read, for `Stream::enqueue` or `Launch::uses`.
inline Use reads(const AnyView& view) {
  if (view.empty()) return {};
  if (!view.memory_) view.refuse_use();
  return detail::ResourceUse{view.memory_.get(), view.exclusive_}.use();
}

/// Declares a write, which covers reading too. Throws for a read-only view.
inline Use writes(const AnyView& view) {
  if (view.empty()) return {};
  if (!view.memory_ || !view.writable_) view.refuse_use();
  return detail::ResourceUse{view.memory_.get(), true}.use();
}

/// Whether two views share a byte. For layouts too intricate to settle quickly, it says that they do.
BARECUDA_API bool may_overlap(const AnyView& a, const AnyView& b);

}  // namespace barecuda
