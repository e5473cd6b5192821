#include "math/builtin/lower.hpp"

#include "base/fail.hpp"

namespace barecuda::builtin {
namespace {

int to_size(int64_t value, std::string_view name) {
  if (value > max_extent) {
    detail::fail(ErrorKind::unsupported, "the built-in engine takes ", name, " up to ", max_extent, ", not ",
                 value, "; split the work along that axis");
  }
  return static_cast<int>(value);
}

Mode mode_of(const detail::Arithmetic& arithmetic) {
  if (arithmetic.type == DType::f16) return Mode::fp16;
  if (arithmetic.type == DType::bf16) return Mode::bf16;
  if (arithmetic.math == Math::tf32) return Mode::tf32;
  return arithmetic.math == Math::tf32x3 ? Mode::tf32x3 : Mode::fp32;
}

static_assert(static_cast<int>(gemm::Function::leaky_relu) == static_cast<int>(Activation::leaky_relu));

Product product_of(const detail::Arithmetic& arithmetic) {
  Product product{.mode = mode_of(arithmetic), .adds_c = arithmetic.residual};
  product.problem.epilogue.widens = arithmetic.output_type != arithmetic.type;
  product.problem.epilogue.activation = static_cast<gemm::Function>(arithmetic.activation);
  return product;
}

gemm::Operand operand_of(const detail::CheckedStrides& steps, bool contiguous_in_k) {
  return {.row_stride = contiguous_in_k ? steps.row : 1,
          .k_stride = contiguous_in_k ? 1 : steps.row,
          .batch = {steps.outer, steps.inner}};
}

gemm::WindowAxis window_axis(int64_t pitch, int64_t extent, int64_t stride, int64_t padding,
                             int64_t dilation) {
  to_size(extent + 2 * padding, "a padded image side");
  return {pitch, static_cast<int>(extent), static_cast<int>(stride), static_cast<int>(padding),
          static_cast<int>(dilation)};
}

}  // namespace

Product lower(const detail::MatmulProblem& problem) {
  Product product = product_of(problem.arithmetic);
  product.batches = {to_size(problem.outer, "a batch"), to_size(problem.inner, "a batch")};
  to_size(product.batch_count(), "a batch");
  product.pinned = problem.max_rows != 0;
  gemm::Problem& p = product.problem;
  p.m = to_size(problem.m, "m");
  p.n = to_size(problem.n, "n");
  p.k = to_size(problem.k, "k");
  p.a = operand_of(problem.a, !problem.a_transposed);
  p.b = operand_of(problem.b, problem.b_transposed);
  p.epilogue.at = {
      .row_stride = problem.out.row, .column_stride = 1, .batch = {problem.out.outer, problem.out.inner}};
  classify(product);
  return product;
}

Product lower(const detail::ConvProblem& conv) {
  const bool nhwc = conv.layout == Layout::nhwc;
  const int64_t channels = conv.c / conv.groups;
  const int64_t taps = conv.r * conv.s;
  const int64_t pixels = conv.p * conv.q;
  const int64_t stepped = conv.groups == 1 ? 0 : 1;

  Product product = product_of(conv.arithmetic);
  product.batches = {1, static_cast<int>(conv.groups)};
  gemm::Problem& p = product.problem;
  p.m = to_size(conv.n * pixels, "output pixels");
  p.n = to_size(conv.k / conv.groups, "filters");
  p.k = to_size(channels * taps, "weights in a filter");
  p.a.k_stride = nhwc || conv.c == 1 ? 1 : conv.h * conv.w;
  p.a.batch.inner = stepped * channels * p.a.k_stride;
  p.b = {.row_stride = p.k, .k_stride = 1, .batch = {0, stepped * p.n * p.k}};

  gemm::Epilogue& e = p.epilogue;
  e.beta = 1;
  e.bias_group_stride = p.n;
  e.at = {.row_stride = nhwc ? conv.k : 1, .column_stride = nhwc ? 1 : pixels};
  e.at.batch.inner = stepped * p.n * e.at.column_stride;
  if (!nhwc) {
    e.at.image_stride = conv.k * pixels;
    e.image_rows = divisor(pixels);
  }

  const int64_t pixel_pitch = nhwc ? conv.c : 1;
  const bool is_matrix =
      nhwc && taps == 1 && channels > 1 && conv.stride_h * conv.stride_w == 1 && conv.pad_h + conv.pad_w == 0;
  if (is_matrix) {
    p.a.row_stride = conv.c;
  } else {
    p.window = {.image_stride = conv.c * conv.h * conv.w,
                .y = window_axis(conv.w * pixel_pitch, conv.h, conv.stride_h, conv.pad_h, conv.dilation_h),
                .x = window_axis(pixel_pitch, conv.w, conv.stride_w, conv.pad_w, conv.dilation_w),
                .output_pixels = divisor(pixels),
                .output_width = divisor(conv.q),
                .channels = divisor(channels),
                .taps = divisor(taps),
                .filter_width = divisor(conv.s),
                .enabled = true,
                .channels_last = conv.filter_layout == Layout::nhwc || taps == 1 || channels == 1};
  }
  classify(product);
  return product;
}

}  // namespace barecuda::builtin
