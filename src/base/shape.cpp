#include <barecuda/shape.hpp>

#include "base/fail.hpp"
#include "base/overflow.hpp"

namespace barecuda {

using detail::fail;

template <class Range>
void Shape::assign(const Range& extents) {
  if (extents.size() > max_rank) {
    fail(ErrorKind::invalid_argument, "a shape has ", extents.size(), " axes; the limit is ", max_rank);
  }
  // Zeros are left out of the product, so that the strides of an empty tensor cannot overflow either.
  std::int64_t product = 1;
  bool empty = false;
  for (const Extent extent : extents) {
    extents_[rank_++] = extent;
    empty = empty || extent == 0;
    if (extent != 0 && detail::multiply_overflows(product, extent.value(), product)) {
      fail(ErrorKind::invalid_argument, "the element count of shape [", detail::join(extents),
           "] overflows 64 bits");
    }
  }
  size_ = empty ? 0 : static_cast<std::size_t>(product);
}

Shape::Shape(std::initializer_list<Extent> extents) { assign(extents); }

Shape::Shape(std::span<const std::int64_t> extents) { assign(extents); }

std::int64_t Shape::operator[](Extent axis) const {
  const auto index = static_cast<std::size_t>(axis.value());
  if (index >= rank_) fail(ErrorKind::invalid_argument, "shape ", *this, " has no axis ", axis);
  return extents_[index];
}

std::string to_string(const Shape& shape) { return detail::cat('[', detail::join(shape.extents()), ']'); }

}  // namespace barecuda
