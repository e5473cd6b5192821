#include "ops/frame/axes.hpp"

#include <algorithm>
#include <span>

namespace barecuda::frame {

static_assert(static_cast<int>(Type::bf16) == static_cast<int>(DType::bf16) &&
              static_cast<int>(Type::boolean) == static_cast<int>(DType::boolean));

Axes::Axes(const AnyView& view) noexcept
    : data_(static_cast<char*>(view.data())),
      type_(static_cast<Type>(view.dtype())),
      rank_(view.shape().rank()) {
  const auto bytes = static_cast<std::int64_t>(view.element_bytes());
  for (std::size_t axis = 0; axis < rank_; ++axis)
    axes_[axis] = {view.shape().extents()[axis], view.strides()[axis] * bytes};
}

Axes::Axes(const Operand& operand) noexcept : Axes(operand.view()) {
  if (!operand.given()) rank_ = 0;
}

std::int64_t Axes::count(std::size_t begin, std::size_t end) const {
  std::int64_t product = 1;
  for (std::size_t axis = begin; axis < end; ++axis) product *= axes_.at(axis).extent;
  return product;
}

void Axes::insert(std::size_t position, Axis axis) {
  for (std::size_t to = rank_++; to > position; --to) axes_.at(to) = axes_.at(to - 1);
  axes_.at(position) = axis;
}

Axes::Axis Axes::remove(std::size_t position) {
  const Axis removed = axes_.at(position);
  for (--rank_; position < rank_; ++position) axes_.at(position) = axes_.at(position + 1);
  return removed;
}

bool Axes::merge(std::size_t begin, std::size_t end) {
  Axis merged;
  for (std::size_t axis = end; axis-- > begin;) {
    const auto [extent, stride] = axes_.at(axis);
    if (merged.extent == 1) merged.stride = stride;
    if (extent > 1 && merged.extent > 1 && stride != merged.stride * merged.extent) return false;
    merged.extent *= extent;
  }
  for (std::size_t axis = begin; axis < end; ++axis) remove(begin);
  insert(begin, merged);
  return true;
}

Axes& Axes::broadcast_from_last(const Shape& shape) {
  while (rank_ < shape.rank()) insert(0, {});
  return broadcast_from_first(shape);
}

Axes& Axes::broadcast_from_first(const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t extent = shape.extents()[axis];
    if (axis >= rank_ || axes_.at(axis).extent != extent) axes_.at(axis) = {extent, 0};
  }
  rank_ = shape.rank();
  return *this;
}

Rows Axes::rows_over(std::size_t axes) const {
  Rows rows{.data = data_, .type = type_};
  std::int64_t period = 1;
  std::int64_t reached = 0;  // Where the axes inside this one would continue.
  while (axes-- > 0) {
    const auto [extent, stride] = axes_.at(axes);
    if (extent <= 1) continue;
    if (period == 1) {
      rows.stride = stride;
    } else if (stride != reached) {
      rows.carries[rows.carry_count++] = {stride - reached, divisor_of(period)};
    }
    period *= extent;
    reached = stride * extent;
  }
  return rows;
}

Rows Axes::rows() const {
  if (rank_ == 0) return elements();
  Rows rows = rows_over(rank_ - 1);
  rows.step = axes_.at(rank_ - 1).stride;
  return rows;
}

Rows Axes::elements() const { return rows_over(rank_); }

void lengthen_rows(std::initializer_list<Axes*> operands) {
  const Axes& first = **operands.begin();
  const auto each = [&](const auto& change) {
    for (Axes* operand : operands) change(*operand);
  };
  for (std::size_t axis = first.rank(); axis-- > 0;) {
    if (first[axis].extent == 1) each([&](Axes& axes) { axes.remove(axis); });
  }
  if (first.rank() == 0) each([](Axes& axes) { axes.insert(0, {}); });
  for (std::size_t sorted = 1; sorted < first.rank(); ++sorted) {
    for (std::size_t axis = sorted; axis > 0 && first[axis - 1].stride < first[axis].stride; --axis)
      each([&](Axes& axes) { std::swap(axes[axis - 1], axes[axis]); });
  }
  for (std::size_t last = first.rank() - 1; last > 0; --last) {
    const auto follows_on = [&](const Axes* axes) {
      return (*axes)[last - 1].stride == (*axes)[last].stride * (*axes)[last].extent;
    };
    if (first.count(last - 1, last + 1) > max_count || !std::ranges::all_of(operands, follows_on)) break;
    each([&](Axes& axes) { (void)axes.merge(last - 1, last + 1); });
  }
}

int row_alignment(const Rows& rows) noexcept {
  std::uint64_t bits =
      vector_bytes | reinterpret_cast<std::uintptr_t>(rows.data) | static_cast<std::uint64_t>(rows.stride);
  for (int i = 0; i < rows.carry_count; ++i) bits |= static_cast<std::uint64_t>(rows.carries[i].distance);
  return static_cast<int>(bits & (~bits + 1));
}

int regroup_as_words(std::initializer_list<Rows*> operands, std::int64_t& columns, std::int64_t offsets) {
  const std::int64_t element = bytes_of((*operands.begin())->type);
  std::int64_t bits = offsets | columns * element;
  for (const Rows* rows : operands) {
    if (rows->step != element) return static_cast<int>(element);
    bits |= row_alignment(*rows);
  }
  const std::int64_t word = bits & -bits;
  for (Rows* rows : operands) rows->step = word;
  columns = columns * element / word;
  return static_cast<int>(word);
}

std::int64_t bytes_of(Type type) noexcept {
  return static_cast<std::int64_t>(size_of(static_cast<DType>(type)));
}

}  // namespace barecuda::frame
