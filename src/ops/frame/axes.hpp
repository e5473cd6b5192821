#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "kernels-embedded/frame/rows.hpp"
#include "ops/frame/call.hpp"

namespace barecuda::frame {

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

/// For operands of one shape whose elements may be visited in any order. It sorts their axes by the first
/// one's strides, and merges as many as it can into the last, so that rows are long and accesses coalesce.
void lengthen_rows(std::initializer_list<Axes*> operands);

/// The largest power of two, up to 16, that divides the address of every row.
int row_alignment(const Rows& rows) noexcept;

}  // namespace barecuda::frame
