#include <algorithm>

#include "base/fail.hpp"
#include "math/form.hpp"

namespace barecuda {
namespace detail {
namespace {

/// `rows` x `columns` as the product sees it.
Form matrix_form(const char* name, DType type, Batch batch, std::int64_t rows, std::int64_t columns,
                 bool transposed, const MatrixStrides& given) {
  if (transposed) std::swap(rows, columns);
  const std::int64_t row = given.row.value_or(columns);
  const std::int64_t matrix = row < columns && rows > 0 ? checked_sum(checked_product(rows - 1, row), columns)
                                                        : checked_product(rows, row);
  const std::int64_t inner = given.inner.value_or(matrix);
  const std::int64_t outer = given.outer.value_or(std::max(matrix, checked_product(batch.inner, inner)));
  return {
      .name = name,
      .type = type,
      .extents = {batch.outer, batch.inner, rows, columns},
      .strides = {batch.outer > 1 ? outer : 0, batch.inner > 1 ? inner : 0,
                  rows > 1 ? row : std::max(row, columns), 1},
      .strided = given.row || given.inner || given.outer,
      .transposed = transposed,
  };
}

CheckedStrides steps_of(const Form& form) {
  if (!form.rows_overlap()) return {form.strides[2], form.strides[0], form.strides[1]};
  const auto dense = Form::dense(form.name, form.type, form.extents).strides;
  return {dense[2], form.extents[0] > 1 ? dense[0] : 0, form.extents[1] > 1 ? dense[1] : 0};
}

void merge_batch_axes(MatmulProblem& p) {
  const std::array operands{&p.a, &p.b, &p.out};
  const auto follows_on = [&](const CheckedStrides* s) {
    return s->outer == checked_product(s->inner, p.inner);
  };
  if (p.inner == 1 || std::ranges::all_of(operands, follows_on)) {
    for (CheckedStrides* s : operands) *s = {s->row, 0, p.inner == 1 ? s->outer : s->inner};
    p.inner = checked_product(p.inner, std::exchange(p.outer, 1));
  }
  // One B for a stack of As is a single, taller product.
  if (p.outer == 1 && p.inner > 1 && p.max_rows == 0 && !p.a_transposed && p.b.inner == 0 &&
      p.a.inner == p.m * p.a.row && p.out.inner == p.m * p.out.row) {
    p.m = checked_product(p.m, std::exchange(p.inner, 1));
    p.a.inner = p.out.inner = 0;
  }
}

void check_pinned(const Matmul& spec) {
  const auto [min, max] = *spec.pinned_rows;
  if (min < 1 || min > max) {
    fail(ErrorKind::invalid_argument, "pinned_rows runs from ", min, " to ", max, "; give 1 <= min <= max");
  }
  if (spec.m != 0 && (spec.m < min || spec.m > max)) {
    fail(ErrorKind::invalid_argument, "m is ", spec.m, ", outside pinned_rows of ", min, " to ", max,
         "; widen the range");
  }
  if (spec.a_transposed && spec.a_strides.row.value_or(0) < max) {
    fail(ErrorKind::invalid_argument,
         "a transposed A changes its row stride with m, so no one algorithm fits ",
         "all of pinned_rows; set a_strides.row to at least ", max);
  }
}

std::string steps_text(std::string_view name, const CheckedStrides& steps, const MatmulProblem& p,
                       std::int64_t rows, std::int64_t columns) {
  const std::int64_t matrix = rows * steps.row;
  const bool follows_on =
      (p.inner == 1 || steps.inner == matrix) && (p.outer == 1 || steps.outer == p.inner * matrix);
  if (follows_on) return steps.row == columns ? "" : cat(' ', name, '=', steps.row);
  return cat(' ', name, '=', steps.row, ',', steps.outer, ',', steps.inner);
}

/// The inverse of `matrix_form`. It gives only the strides that differ from the defaults.
MatrixStrides strides_of(const char* name, const AnyView& view, Batch batch, bool* transposed) {
  std::array<std::int64_t, 4> extents{1, 1, 1, 1};
  std::array<std::int64_t, 4> strides{};
  std::ranges::copy_backward(view.shape().extents(), extents.end());
  std::ranges::copy_backward(view.strides(), strides.end());
  if ((extents[0] != 1 && extents[0] != batch.outer) || (extents[1] != 1 && extents[1] != batch.inner)) {
    fail(ErrorKind::invalid_argument, name, " has shape ", view.shape(),
         ", whose batch axes do not broadcast to [", batch.outer, ", ", batch.inner,
         "]; each must be 1 or the output's");
  }
  if (view.empty()) return {};
  if (extents[3] > 1 && strides[3] != 1) {
    if (transposed == nullptr || (extents[2] > 1 && strides[2] != 1)) {
      fail(ErrorKind::invalid_argument, name, " has strides [", join(view.strides()), "], but its last axis",
           transposed != nullptr ? " or the one before" : "", " must have stride 1; copy it to a tensor");
    }
    *transposed = true;
    std::swap(extents[2], extents[3]);
    std::swap(strides[2], strides[3]);
  }
  MatrixStrides given;
  const auto keep_unless_default = [&](std::size_t axis, std::optional<Extent>& stride) {
    const Form form = matrix_form(name, view.dtype(), batch, extents[2], extents[3], false, given);
    const std::int64_t actual = extents.at(axis) > 1 ? strides.at(axis) : 0;
    if (form.extents.at(axis) > 1 && form.strides.at(axis) != actual) stride = actual;
  };
  keep_unless_default(2, given.row);
  keep_unless_default(1, given.inner);
  keep_unless_default(0, given.outer);
  return given;
}

}  // namespace

Forms forms_of(const Matmul& spec) {
  const DType output_type = spec.output_type.value_or(spec.type);
  return {
      .input = matrix_form("A", spec.type, spec.batch, spec.m, spec.k, spec.a_transposed, spec.a_strides),
      .weights = matrix_form("B", spec.type, spec.batch, spec.k, spec.n, spec.b_transposed, spec.b_strides),
      .out = matrix_form("the output", output_type, spec.batch, spec.m, spec.n, false, spec.out_strides),
      .bias = Form::dense("the bias", output_type, {1, 1, 1, spec.n}),
      .has_bias = spec.bias,
      .has_residual = spec.beta != 0,
      .residual_optional = true,
      .alpha = spec.alpha,
      .beta = spec.beta,
      .negative_slope = spec.negative_slope,
  };
}

MatmulProblem resolve(const Matmul& spec) {
  const Forms forms = forms_of(spec);
  MatmulProblem p{
      .m = spec.m,
      .n = spec.n,
      .k = spec.k,
      .a_transposed = spec.a_transposed,
      .b_transposed = spec.b_transposed,
      .outer = spec.batch.outer,
      .inner = spec.batch.inner,
      .a = steps_of(forms.input),
      .b = steps_of(forms.weights),
      .out = steps_of(forms.out),
      .arithmetic = {spec.type, forms.out.type, spec.math, spec.bias, forms.has_residual, spec.activation},
  };
  check_arithmetic(p.arithmetic, "a matrix product");
  // Sizes in bytes must fit too.
  for (const Form* form : {&forms.input, &forms.weights, &forms.out}) checked_product(form->span(), 4);
  if (forms.out.repeats_elements()) {
    fail(ErrorKind::invalid_argument, "out_strides (row ", forms.out.strides[2], ", outer ",
         forms.out.strides[0], ", inner ", forms.out.strides[1],
         ") make outputs share an address; only factors may broadcast");
  }
  if (spec.pinned_rows) {
    check_pinned(spec);
    p.min_rows = spec.pinned_rows->min;
    p.max_rows = spec.pinned_rows->max;
  }
  merge_batch_axes(p);
  return p;
}

std::string to_string(const MatmulProblem& p) {
  std::string text = cat(p.n, 'x', p.k, ' ', p.a_transposed ? 't' : 'n', p.b_transposed ? 't' : 'n');
  if (p.inner != 1) text += p.outer == 1 ? cat(" batch=", p.inner) : cat(" batch=", p.outer, 'x', p.inner);
  text += p.a_transposed ? steps_text("a", p.a, p, p.k, p.m) : steps_text("a", p.a, p, p.m, p.k);
  text += p.b_transposed ? steps_text("b", p.b, p, p.n, p.k) : steps_text("b", p.b, p, p.k, p.n);
  return cat(text, steps_text("out", p.out, p, p.m, p.n), p.arithmetic, p.max_rows != 0 ? " pinned" : "");
}

}  // namespace detail

Matmul Matmul::of(const AnyView& a, const AnyView& b, const AnyView& out) {
  const auto from_end = [](const AnyView& view, std::size_t back) -> std::int64_t {
    return back < view.shape().rank() ? view.shape()[view.shape().rank() - 1 - back] : 1;
  };
  const auto ranked = [](const AnyView& view) {
    return view.shape().rank() >= 2 && view.shape().rank() <= 4;
  };
  Matmul spec{.m = from_end(out, 1), .n = from_end(out, 0), .k = from_end(a, 0)};
  if (!ranked(a) || !ranked(b) || !ranked(out) || from_end(a, 1) != spec.m || from_end(b, 1) != spec.k ||
      from_end(b, 0) != spec.n) {
    detail::fail(ErrorKind::invalid_argument, a.shape(), " times ", b.shape(), " cannot give ", out.shape(),
                 "; pass [..., m, k], [..., k, n] and [..., m, n], with at most two batch axes");
  }
  spec.type = a.dtype();
  spec.output_type = out.dtype();
  spec.batch = {from_end(out, 3), from_end(out, 2)};
  spec.a_strides = detail::strides_of("A", a, spec.batch, &spec.a_transposed);
  spec.b_strides = detail::strides_of("B", b, spec.batch, &spec.b_transposed);
  spec.out_strides = detail::strides_of("the output", out, spec.batch, nullptr);
  return spec;
}

}  // namespace barecuda
