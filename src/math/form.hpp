#pragma once

#include <barecuda/any_view.hpp>

#include <array>
#include <cstdint>
#include <string>

#include "math/problem.hpp"

namespace barecuda::detail {

/// Where a spec says that one operand's elements lie. The last axis has stride 1.
struct Form {
  const char* name = "";
  DType type = DType::f32;
  std::array<std::int64_t, 4> extents{};
  std::array<std::int64_t, 4> strides{};
  bool strided = false;     ///< The spec gives strides, so a longer run of memory will do.
  bool transposed = false;  ///< A view may also show the last two axes swapped.

  static Form dense(const char* name, DType type, const std::array<std::int64_t, 4>& extents);

  /// Elements from the first to the last. Throws if that overflows.
  [[nodiscard]] std::int64_t span() const;
  [[nodiscard]] bool repeats_elements() const;
  /// Rows that overlap, as a sliding window's do. Engines get a dense copy of such a factor.
  [[nodiscard]] bool rows_overlap() const noexcept { return strides[2] < extents[3]; }

  /// Refuses a view that does not hold this operand.
  void check(const AnyView& view) const;
  /// Just this operand's elements, within a view that passed `check`.
  [[nodiscard]] AnyView within(const AnyView& view) const;
};

/// The extents as text, without the leading axes of extent 1.
std::string layout_text(const Form& form, bool with_strides);

/// The operands of one spec. The residual has the output's form.
struct Forms {
  Form input, weights, out, bias;
  bool has_bias = false;
  bool has_residual = false;
  bool residual_optional = false;  ///< It defaults to the output, and is ignored when there is none to add.
  float alpha = 1;
  float beta = 1;
  float negative_slope = 0;
  const char* operation = "matmul";

  /// The operands, for a trace.
  [[nodiscard]] std::string shape_text() const;
};

/// For a spec that `resolve` takes.
Forms forms_of(const Matmul& spec);
Forms forms_of(const Conv2d& spec);

/// These throw where the result would overflow.
std::int64_t checked_product(std::int64_t a, std::int64_t b);
std::int64_t checked_sum(std::int64_t a, std::int64_t b);

}  // namespace barecuda::detail
