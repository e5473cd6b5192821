#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "kernels-embedded/frame/rows.hpp"
#include "ops/frame/call.hpp"

namespace barecuda::frame {

/// For a count that has passed `Call::require_at_most`.
constexpr Divisor divisor_of(std::int64_t count) {
  return Divisor::of(count < 1 ? 1 : static_cast<int>(count));
}

/// A view's address and axes as plain data, which an operation rearranges into the `Rows` of its kernel.
class Axes {
 public:
  struct Axis {
    std::int64_t extent = 1;
    std::int64_t stride = 0;  ///< In bytes.
  };

  explicit Axes(const AnyView& view) noexcept;
  /// An operand that was left out has no axes and a null address.
  explicit Axes(const Operand& operand) noexcept;

  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }
  [[nodiscard]] const Axis& operator[](std::size_t axis) const { return axes_.at(axis); }
  [[nodiscard]] Axis& operator[](std::size_t axis) { return axes_.at(axis); }
  /// The product of the extents of axes `begin` up to `end`.
  [[nodiscard]] std::int64_t count(std::size_t begin, std::size_t end) const;

  void insert(std::size_t position, Axis axis);
  Axis remove(std::size_t position);
  /// Makes one axis of those from `begin` up to `end`, or returns false if no one stride steps through them.
  [[nodiscard]] bool merge(std::size_t begin, std::size_t end);
  /// Repeats the elements to fill `shape`, whose last axes are this view's, as NumPy does.
  Axes& broadcast_from_last(const Shape& shape);
  /// The same where this view has the first axes of `shape`, as lengths and positions do.
  Axes& broadcast_from_first(const Shape& shape);

  /// The last axis runs along a row, and the others number the rows.
  [[nodiscard]] Rows rows() const;
  /// Each element is a row of its own.
  [[nodiscard]] Rows elements() const;

 private:
  [[nodiscard]] Rows rows_over(std::size_t axes) const;

  char* data_ = nullptr;
  Type type_ = Type::f32;
  std::size_t rank_ = 0;
  std::array<Axis, max_rank + 1> axes_{};
};

inline Rows rows_of(const Operand& operand) { return Axes(operand).rows(); }

/// One element for each of `shape`, from an operand that passed `Call::require_leading_axes`.
inline Rows one_for_each(const Operand& operand, const Shape& shape) {
  return Axes(operand).broadcast_from_first(shape).elements();
}

/// An `ops::Integers` option, with one value for each element of `shape`.
inline RowInteger one_for_each(const ops::Integers& option, const Operand& operand, const Shape& shape) {
  return {option.number(), one_for_each(operand, shape)};
}

/// For operands of one shape whose elements may be visited in any order. It sorts their axes by the first
/// one's strides, and merges as many as it can into the last, so that rows are long and accesses coalesce.
void lengthen_rows(std::initializer_list<Axes*> operands);

/// The largest power of two, up to 16, that divides the address of every row.
int row_alignment(const Rows& rows) noexcept;

/// For kernels that copy rows without looking at them. If every operand's elements are adjacent, it regroups
/// them into the widest words that fit, which changes the steps and `columns`. `offsets` are any other byte
/// distances that a word must divide, joined by bitwise or. It returns the size of a word.
int regroup_as_words(std::initializer_list<Rows*> operands, std::int64_t& columns, std::int64_t offsets);

std::int64_t bytes_of(Type type) noexcept;

}  // namespace barecuda::frame
