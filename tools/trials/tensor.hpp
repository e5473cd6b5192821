#pragma once

#include <barecuda/any_view.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace barecuda::trials {

/// Elements in row-major order.
using Numbers = std::vector<double>;

/// `value` as that type stores it.
double rounded_to(DType type, double value);

/// A strided view between guard bands, with its first values on the host. The bands, and the gaps between its
/// elements, read as NaN or -1.
class Tensor {
 public:
  /// The view starts `offset` elements past a multiple of 256 bytes. With no `values` it is all NaN or -1.
  Tensor(const Stream& stream, DType type, const Shape& shape, std::span<const std::int64_t> strides,
         std::int64_t offset, Numbers values);

  operator const AnyView&() const noexcept { return view_; }
  [[nodiscard]] const AnyView& view() const noexcept { return view_; }
  [[nodiscard]] DType type() const noexcept { return view_.dtype(); }
  [[nodiscard]] std::int64_t size() const noexcept { return static_cast<std::int64_t>(view_.size()); }
  /// The first values, rounded to the type.
  [[nodiscard]] const Numbers& values() const noexcept { return values_; }
  [[nodiscard]] double operator[](std::int64_t index) const {
    return values_.at(static_cast<std::size_t>(index));
  }

  void make_read_only() { view_ = view_.read_only(); }
  /// Puts back the first values.
  void reset(const Stream& stream) const { whole_.copy_from(stream, bytes_); }
  /// All of the memory, guard bands included.
  [[nodiscard]] std::vector<std::byte> download(const Stream& stream) const;
  [[nodiscard]] Numbers elements_of(std::span<const std::byte> memory) const;
  /// Whether the memory is as it was at first: everywhere, or with `but_elements` everywhere around the view.
  [[nodiscard]] bool untouched(std::vector<std::byte> memory, bool but_elements) const;

 private:
  Numbers values_;
  std::vector<std::size_t> places_;  ///< Of each element, in bytes.
  std::vector<std::byte> bytes_;
  AnyView whole_, view_;
};

}  // namespace barecuda::trials
