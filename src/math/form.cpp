#include "math/form.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "base/fail.hpp"
#include "base/overflow.hpp"

namespace barecuda::detail {
namespace {

/// The axes that move through memory, as (stride, extent), so that layouts can be compared.
class Walk {
 public:
  Walk(std::span<const std::int64_t> extents, std::span<const std::int64_t> strides) {
    for (std::size_t i = 0; i < extents.size(); ++i) {
      if (extents[i] > 1 && strides[i] > 0) axes_.at(count_++) = {strides[i], extents[i]};
    }
  }

  [[nodiscard]] Walk outermost_first() const {
    Walk sorted = *this;
    std::ranges::sort(sorted.axes_, std::greater{});
    return sorted;
  }

  [[nodiscard]] Walk merged() const {
    Walk result({}, {});
    for (const auto& [stride, extent] : axes()) {
      const std::size_t last = result.count_ - 1;
      if (result.count_ > 0 && result.axes_.at(last).first / extent == stride &&
          result.axes_.at(last).first % extent == 0) {
        result.axes_.at(last) = {stride, result.axes_.at(last).second * extent};
      } else {
        result.axes_.at(result.count_++) = {stride, extent};
      }
    }
    return result;
  }

  [[nodiscard]] std::span<const std::pair<std::int64_t, std::int64_t>> axes() const {
    return {axes_.data(), count_};
  }
  friend bool operator==(const Walk&, const Walk&) = default;

 private:
  std::array<std::pair<std::int64_t, std::int64_t>, max_rank> axes_{};
  std::size_t count_ = 0;
};

bool has_layout(const AnyView& view, const Form& form) {
  const Walk given(view.shape().extents(), view.strides());
  const Walk wanted(form.extents, form.strides);
  if (given.merged() == wanted.merged()) return true;
  // A plain slice may hold the same elements under other axes, as a third of a QKV matrix holds its heads.
  if (given == given.outermost_first() && given.merged() == wanted.outermost_first().merged()) return true;
  Form swapped = form;
  std::swap(swapped.extents[2], swapped.extents[3]);
  std::swap(swapped.strides[2], swapped.strides[3]);
  return form.transposed && given.merged() == Walk(swapped.extents, swapped.strides).merged();
}

[[noreturn]] void refuse_overflow() {
  fail(ErrorKind::invalid_argument, "the spec's sizes and strides overflow 64 bits; check them");
}

}  // namespace

std::string layout_text(const Form& form, bool with_strides) {
  std::size_t first = 0;
  while (first < 3 && form.extents.at(first) == 1) ++first;
  std::string text = cat('[', join(std::span(form.extents).subspan(first)), ']');
  if (with_strides) text += cat(" with strides [", join(std::span(form.strides).subspan(first)), ']');
  return text;
}

std::string Forms::shape_text() const {
  const auto text = [](const Form& form) { return cat(form.type, layout_text(form, false)); };
  return cat(text(input), " x ", text(weights), " -> ", text(out));
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (multiply_overflows(a, b, result)) refuse_overflow();
  return result;
}

std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (add_overflows(a, b, result)) refuse_overflow();
  return result;
}

Form Form::dense(const char* name, DType type, const std::array<std::int64_t, 4>& extents) {
  const std::int64_t plane = checked_product(extents[2], extents[3]);
  return {name, type, extents, {checked_product(extents[1], plane), plane, extents[3], 1}};
}

std::int64_t Form::span() const {
  if (std::ranges::count(extents, 0) != 0) return 0;
  std::int64_t last = 0;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    last = checked_sum(last, checked_product(extents.at(i) - 1, strides.at(i)));
  }
  return checked_sum(last, 1);
}

bool Form::repeats_elements() const {
  std::int64_t inside = span();
  if (inside == 0) return false;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    if (extents.at(i) > 1 && strides.at(i) == 0) return true;
  }
  const Walk walk = Walk(extents, strides).outermost_first();
  for (const auto& [stride, extent] : walk.axes()) {
    inside -= stride * (extent - 1);
    if (stride < inside) return true;
  }
  return false;
}

void Form::check(const AnyView& view) const {
  const auto needed = static_cast<std::size_t>(span());
  if (needed == 0 && (strided || view.empty())) return;
  if (view.dtype() != type && !view.empty()) {
    fail(ErrorKind::invalid_argument, name, " holds ", view.dtype(), " but the spec says ", type,
         "; set the spec's type and output_type to match");
  }
  if (!view.contiguous() && !view.empty()) {
    if (needed != 0 && has_layout(view, *this)) return;
    fail(ErrorKind::invalid_argument, name, " is a view of shape ", view.shape(), " with strides [",
         join(view.strides()), "] but the spec describes ", layout_text(*this, true),
         "; copy it to a tensor, or for a product take the spec from Matmul::of");
  }
  if (strided ? view.size() < needed : view.size() != needed) {
    fail(ErrorKind::invalid_argument, name, " has ", view.size(), " elements but the spec needs ",
         strided ? "at least " : "", needed, ", for ", layout_text(*this, strided),
         "; correct the spec, or slice the tensor");
  }
}

AnyView Form::within(const AnyView& view) const {
  return view.restride(Shape(std::span<const std::int64_t>(extents)), strides);
}

}  // namespace barecuda::detail
