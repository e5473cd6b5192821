// The extents of a tensor.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/extent.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace barecuda {

inline constexpr std::size_t max_rank = 8;  ///< The most axes that a tensor can have.

/// The extents of a tensor, outermost first. `{}` is a scalar. More than `max_rank` of them, or a product
/// that overflows, throws `invalid_argument`.
class BARECUDA_API Shape {
 public:
  /// The shape of a scalar, which has no axes and one element.
  constexpr Shape() = default;
  /// From a list such as `{batch, tokens, 768}`, whose integers may be of mixed types.
  Shape(std::initializer_list<Extent> extents);
  /// From extents whose number is known only at run time. None may be negative.
  explicit Shape(std::span<const std::int64_t> extents);

  /// The number of axes.
  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// The extent of one axis. Throws `invalid_argument` for an axis that the shape lacks.
  [[nodiscard]] std::int64_t operator[](Extent axis) const;
  /// All the extents, outermost first. The span is good while this shape lives.
  [[nodiscard]] std::span<const std::int64_t> extents() const noexcept { return {extents_.data(), rank_}; }
  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  friend class AnyView;
  /// The shape [0], made without a call that could throw. Every operand that is left out has it.
  static constexpr Shape of_no_elements() noexcept {
    Shape shape;
    shape.rank_ = 1;
    shape.size_ = 0;
    return shape;
  }

  template <class Range>
  void assign(const Range& extents);

  std::array<std::int64_t, max_rank> extents_{};
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
};

/// The extents in brackets, such as "[2, 3]".
BARECUDA_API std::string to_string(const Shape& shape);

}  // namespace barecuda
