#include <barecuda/any_view.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/overflow.hpp"
#include "core/device/internals.hpp"

namespace barecuda {

using namespace detail;

namespace {

using Axes = std::array<std::int64_t, max_rank>;

template <class... Parts>
[[noreturn]] void refuse_view(const AnyView& view, const Parts&... parts) {
  fail(ErrorKind::invalid_argument, "a view of ", view.dtype(), view.shape(), ' ', parts...);
}

Axes axes_of(std::span<const std::int64_t> values) {
  Axes axes{};
  std::ranges::copy(values, axes.begin());
  return axes;
}

std::size_t checked_axis(const AnyView& view, Extent axis) {
  const auto index = static_cast<std::size_t>(axis.value());
  if (index >= view.shape().rank()) refuse_view(view, "has no axis ", axis);
  return index;
}

void set_row_major(Axes& strides, const Shape& shape) noexcept {
  std::int64_t stride = 1;
  for (std::size_t axis = shape.rank(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape.extents()[axis], 1);
  }
}

/// Sufficient, not necessary: each stride steps past everything that the smaller ones reach.
bool elements_are_distinct(const Shape& shape, std::span<const std::int64_t> strides) {
  std::array<std::pair<std::int64_t, std::int64_t>, max_rank> axes{};
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) axes[axis] = {strides[axis], shape[axis]};
  std::ranges::sort(axes);
  std::int64_t reach = 0;
  for (const auto& [stride, extent] : axes) {
    if (extent <= 1) continue;
    if (stride <= reach) return false;
    reach += stride * (extent - 1);
  }
  return true;
}

/// Splits and merges runs of axes that are contiguous among themselves.
bool restride_for(const AnyView& view, const Shape& shape, Axes& strides) {
  std::size_t from = view.shape().rank();
  std::int64_t left = 1;  // Of the current run, the factor that is not yet given out.
  std::int64_t stride = 1;
  for (std::size_t to = shape.rank(); to-- > 0;) {
    while (left % shape[to] != 0) {
      if (view.shape()[--from] == 1) continue;
      if (left == 1) stride = view.strides()[from];
      if (view.strides()[from] != stride * left) return false;
      left *= view.shape()[from];
    }
    strides[to] = stride;
    stride *= shape[to];
    left /= shape[to];
  }
  return true;
}

}  // namespace

Element detail::element_of_dtype(DType type) {
  if (size_of(type) == 0)
    fail(ErrorKind::invalid_argument, "DType::opaque has no size; use DeviceTensor<T> for such types");
  return {type, static_cast<std::uint32_t>(size_of(type))};
}

AnyView Internals::view(std::shared_ptr<Resource> memory, void* data, Element element, const Shape& shape) {
  AnyView view(shape);
  view.memory_ = std::move(memory);
  view.data_ = data;
  view.element_ = element;
  set_row_major(view.strides_, shape);
  return view;
}

AnyView Internals::relayout(const AnyView& view, const Shape& shape, std::span<const std::int64_t> strides,
                            std::int64_t offset) {
  AnyView result = view;
  result.shape_ = shape;
  set_row_major(result.strides_, shape);
  result.contiguous_ = true;
  if (shape.size() == 0) return result;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == result.strides_[axis]) continue;
    result.strides_[axis] = strides[axis];
    result.contiguous_ = false;
  }
  result.data_ = static_cast<std::byte*>(view.data_) + offset * view.element_.bytes;
  return result;
}

AnyView Internals::retype(const AnyView& view, Element element, const Shape& shape) {
  AnyView result = view;
  result.element_ = element;
  result.shape_ = shape;
  set_row_major(result.strides_, shape);
  return result;
}

void AnyView::refuse_use() const {
  if (!memory_) refuse_view(*this, "has been moved from; use the tensor that it was moved to");
  refuse_view(*this, "is read-only but would be written; pass a writable one");
}

std::size_t AnyView::span_size() const noexcept {
  if (empty()) return 0;
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < shape_.rank(); ++axis)
    last += strides_[axis] * (shape_.extents()[axis] - 1);
  return static_cast<std::size_t>(last) + 1;
}

AnyView AnyView::slice(Extent axis, Extent begin, Extent end, Extent step) const {
  const std::size_t at = checked_axis(*this, axis);
  if (begin > end || end > shape_[at] || step == 0) {
    refuse_view(*this, "has no slice from ", begin, " to ", end, " in steps of ", step, " on axis ", axis);
  }
  Axes extents = axes_of(shape_.extents());
  Axes strides = strides_;
  extents[at] = begin == end ? 0 : (end - begin - 1) / step + 1;
  if (extents[at] > 1) strides[at] *= step;
  return Internals::relayout(*this, Shape(std::span(extents).first(shape_.rank())), strides,
                             begin * strides_[at]);
}

AnyView AnyView::select(Extent axis, Extent index) const {
  const std::size_t at = checked_axis(*this, axis);
  if (index >= shape_[at]) refuse_view(*this, "has no index ", index, " on axis ", axis);
  Axes extents = axes_of(shape_.extents());
  Axes strides = strides_;
  for (Axes* axes : {&extents, &strides}) std::shift_left(axes->begin() + axis.value(), axes->end(), 1);
  return Internals::relayout(*this, Shape(std::span(extents).first(shape_.rank() - 1)), strides,
                             index * strides_[at]);
}

AnyView AnyView::permute(std::initializer_list<Extent> order) const {
  Axes extents{};
  Axes strides{};
  unsigned named = 0;
  std::size_t to = 0;
  for (const Extent axis : std::span(order).first(std::min(order.size(), max_rank))) {
    const std::size_t from = checked_axis(*this, axis);
    named |= 1U << from;
    extents[to] = shape_[from];
    strides[to++] = strides_[from];
  }
  if (order.size() != shape_.rank() || named + 1 != 1U << shape_.rank()) {
    refuse_view(*this, "cannot be permuted by [", join(order), "]; name each axis once");
  }
  return Internals::relayout(*this, Shape(std::span(extents).first(to)), strides, 0);
}

AnyView AnyView::reshape(const Shape& shape) const {
  if (shape.size() != size())
    refuse_view(*this, "has ", size(), " elements, and shape ", shape, " has ", shape.size());
  if (contiguous_) return Internals::retype(*this, element_, shape);
  Axes new_strides{};
  if (!restride_for(*this, shape, new_strides)) {
    refuse_view(*this, "with strides [", join(strides()), "] cannot take shape ", shape,
                "; copy it to a contiguous tensor first");
  }
  return Internals::relayout(*this, shape, new_strides, 0);
}

AnyView AnyView::restride(const Shape& shape, std::span<const std::int64_t> strides, Extent offset) const {
  if (strides.size() != shape.rank())
    refuse_view(*this, "was given ", strides.size(), " strides for shape ", shape);
  if (shape.size() == 0) return Internals::relayout(*this, shape, strides, 0);
  std::int64_t last = offset;
  bool fits = true;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    std::int64_t reach = 0;
    fits = fits && strides[axis] >= 0 && !detail::multiply_overflows(strides[axis], shape[axis] - 1, reach) &&
           !detail::add_overflows(last, reach, last);
  }
  if (!fits || static_cast<std::size_t>(last) >= span_size()) {
    refuse_view(*this, "spans ", span_size(), " elements, which do not hold shape ", shape, " with strides [",
                join(strides), "] from offset ", offset);
  }
  AnyView result = Internals::relayout(*this, shape, strides, offset);
  result.writable_ = writable_ && elements_are_distinct(shape, strides);
  return result;
}

AnyView AnyView::reinterpret(DType type) const {
  return detail::reinterpret(*this, element_of_dtype(type), size_of(type));
}

AnyView AnyView::read_only() const {
  AnyView result = *this;
  result.writable_ = false;
  return result;
}

AnyView detail::reinterpret(const AnyView& view, Element element, std::size_t alignment) {
  const std::size_t bytes = view.size() * view.element_bytes();
  if (!view.contiguous()) refuse_view(view, "is not contiguous, so its bytes cannot be reinterpreted");
  if (bytes % element.bytes != 0 || address_of(view.data()) % alignment != 0) {
    refuse_view(view, "is not a whole, aligned number of ", element.bytes, "-byte elements");
  }
  return Internals::retype(view, element, {bytes / element.bytes});
}

AnyView detail::checked_as(const AnyView& view, Element element, bool writable) {
  if (view.dtype() != element.type || view.element_bytes() != element.bytes) {
    refuse_view(view, "does not hold ", element.type, " elements of ", element.bytes,
                " bytes; convert or reinterpret it");
  }
  if (writable && !view.writable()) refuse_view(view, "is read-only; take a TensorView<const T>");
  return writable ? view : view.read_only();
}

}  // namespace barecuda
