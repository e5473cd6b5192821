#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "math/form.hpp"

namespace barecuda {
namespace detail {
namespace {

using Extents = std::array<std::int64_t, 4>;

Extents in_memory_order(Layout layout, std::int64_t count, std::int64_t channels, std::int64_t height,
                        std::int64_t width) {
  return layout == Layout::nchw ? Extents{count, channels, height, width}
                                : Extents{count, height, width, channels};
}

std::int64_t output_extent(std::string_view axis, std::int64_t input, std::int64_t filter,
                           std::int64_t stride, std::int64_t padding, std::int64_t dilation) {
  if (filter == 0 || stride == 0 || dilation == 0) {
    fail(ErrorKind::invalid_argument, "a convolution's filter ", axis, ", stride and dilation are ", filter,
         ", ", stride, " and ", dilation, "; each must be at least 1");
  }
  const std::int64_t padded = checked_sum(input, checked_product(padding, 2));
  const std::int64_t window = checked_sum(checked_product(filter - 1, dilation), 1);
  if (input == 0 && padded < window) return 0;
  if (padded < window) {
    fail(ErrorKind::invalid_argument, "a convolution's filter spans ", window, " in ", axis,
         " but the padded input only ", padded, "; pad more, or pass a larger input");
  }
  return (padded - window) / stride + 1;
}

/// Everything but the size limit.
ConvProblem geometry_of(const Conv2d& spec) {
  if (spec.groups == 0 || spec.c % spec.groups != 0 || spec.k % spec.groups != 0) {
    fail(ErrorKind::invalid_argument, "a convolution cannot split ", spec.c, " input and ", spec.k,
         " output channels into ", spec.groups, " groups; groups must divide both");
  }
  const ConvProblem p{
      .n = spec.n,
      .c = spec.c,
      .h = spec.h,
      .w = spec.w,
      .k = spec.k,
      .r = spec.r,
      .s = spec.s,
      .p = output_extent("height", spec.h, spec.r, spec.stride.h, spec.padding.h, spec.dilation.h),
      .q = output_extent("width", spec.w, spec.s, spec.stride.w, spec.padding.w, spec.dilation.w),
      .stride_h = spec.stride.h,
      .stride_w = spec.stride.w,
      .pad_h = spec.padding.h,
      .pad_w = spec.padding.w,
      .dilation_h = spec.dilation.h,
      .dilation_w = spec.dilation.w,
      .groups = spec.groups,
      .layout = spec.layout,
      .filter_layout = spec.filter_layout.value_or(spec.layout),
      .arithmetic = {spec.type, spec.output_type.value_or(spec.type), spec.math, spec.bias, spec.residual,
                     spec.activation},
  };
  check_arithmetic(p.arithmetic, "a convolution");
  return p;
}

Shape shape_of(const Form& form) { return Shape(std::span<const std::int64_t>(form.extents)); }

}  // namespace

Forms forms_of(const Conv2d& spec) {
  const ConvProblem p = geometry_of(spec);
  const DType output_type = p.arithmetic.output_type;
  return {
      .input = Form::dense("the input", spec.type, in_memory_order(p.layout, p.n, p.c, p.h, p.w)),
      .weights = Form::dense("the filter", spec.type,
                             in_memory_order(p.filter_layout, p.k, p.c / p.groups, p.r, p.s)),
      .out = Form::dense("the output", output_type, in_memory_order(p.layout, p.n, p.k, p.p, p.q)),
      .bias = Form::dense("the bias", output_type, {1, 1, 1, p.k}),
      .has_bias = spec.bias,
      .has_residual = spec.residual,
      .negative_slope = spec.negative_slope,
      .operation = "conv2d",
  };
}

ConvProblem resolve(const Conv2d& spec) {
  constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max();
  const ConvProblem p = geometry_of(spec);
  const Forms forms = forms_of(spec);
  for (const Form* form : {&forms.input, &forms.weights, &forms.out}) {
    if (form->span() <= limit) continue;
    fail(ErrorKind::unsupported, form->name, " of this convolution has ", form->span(),
         " elements, over the limit of ", limit,
         " (2^31 - 1); split the batch, or the input along its width");
  }
  const std::int64_t largest =
      std::max({p.h + 2 * p.pad_h, p.w + 2 * p.pad_w, p.stride_h, p.stride_w, p.dilation_h, p.dilation_w});
  if (largest > limit) {
    fail(ErrorKind::unsupported, "a padded extent, stride or dilation of this convolution is ", largest,
         ", over the limit of ", limit, " (2^31 - 1); reduce it");
  }
  return p;
}

std::string to_string(const ConvProblem& p) {
  std::string text = cat(p.n, 'x', p.c, 'x', p.h, 'x', p.w, " k=", p.k, ' ', p.r, 'x', p.s);
  if (p.stride_h != 1 || p.stride_w != 1) text += cat(" stride=", p.stride_h, ',', p.stride_w);
  if (p.pad_h != 0 || p.pad_w != 0) text += cat(" pad=", p.pad_h, ',', p.pad_w);
  if (p.dilation_h != 1 || p.dilation_w != 1) text += cat(" dilation=", p.dilation_h, ',', p.dilation_w);
  if (p.groups != 1) text += cat(" groups=", p.groups);
  // The filter's layout matters to one engine only, so `Operation<Conv2d>::variant` adds it.
  return cat(text, ' ', p.layout, p.arithmetic);
}

}  // namespace detail

Shape Conv2d::input_shape() const { return detail::shape_of(detail::forms_of(*this).input); }
Shape Conv2d::filter_shape() const { return detail::shape_of(detail::forms_of(*this).weights); }
Shape Conv2d::output_shape() const { return detail::shape_of(detail::forms_of(*this).out); }

}  // namespace barecuda
