#include <algorithm>
#include <array>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

Shape elementwise_shape(Trial& t) {
  return {t.batch(3), t.between(1, 3), t.length(t.one_in(8) ? 3000 : 100)};
}

Numbers mapped(const Tensor& x, const std::function<double(double)>& function) {
  Numbers answer = x.values();
  std::ranges::transform(answer, answer.begin(), function);
  return answer;
}

double combined(ops::Binary function, double a, double b, bool integers) {
  using enum ops::Binary;
  const bool unordered = std::isunordered(a, b);
  switch (function) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return !integers ? a / b : b == 0 ? 0 : std::trunc(a / b);
    case min: return unordered ? NAN : std::min(a, b);
    case max: return unordered ? NAN : std::max(a, b);
    case equal: return a == b;
    case not_equal: return a != b;
    case less: return a < b;
    case less_equal: return a <= b;
    case greater: return a > b;
    case greater_equal: return a >= b;
  }
  return 0;
}

}  // namespace

void unary_trial(Trial& t) {
  const Shape shape = elementwise_shape(t);
  Numbers values = t.numbers(shape.size(), -4, 8);
  if (!values.empty()) values.back() = NAN;
  const Tensor& x = t.tensor(t.float_type(), shape, values);
  const Tensor& out = t.one_in(4) ? x : t.output(t.float_type(), shape);
  if (const std::int64_t kind = t.between(0, 13); kind < 5) {
    t.run([&, kind](const Stream& s) { ops::unary(s, static_cast<ops::Unary>(kind), x, out); });
    const auto answer = [&](double v) {
      return std::array{std::exp(v), std::log(v), std::abs(v), std::sqrt(v), v * v}.at(
          static_cast<std::size_t>(kind));
    };
    t.expect(out, mapped(x, answer), 0, 3e-7);
  } else if (kind < 13) {
    const auto activation = static_cast<Activation>(kind - 5);
    t.run([&, activation](const Stream& s) {
      ops::unary(s, activation, x, out, {.negative_slope = test_slope});
    });
    t.expect(out, mapped(x, [&](double v) { return activated(activation, v); }), 3e-7, 1e-6);
  } else {
    t.run([&](const Stream& s) { ops::clamp(s, x, out, {.min = -1, .max = 2.5F}); });
    t.expect(out, mapped(x, [](double v) { return std::clamp(v, -1.0, 2.5); }));
  }
}

void binary_trial(Trial& t) {
  const Shape shape = elementwise_shape(t);
  const bool integers = t.one_in(3);
  const auto operand = [&](const Shape& own) -> const Tensor& {
    if (integers) return t.integers(own, -5, 5);
    Numbers values = t.numbers(own.size(), -3, 3);
    for (std::size_t i = 0; i < values.size(); i += 3) values[i] = i % 5 == 4 ? NAN : std::round(values[i]);
    return t.tensor(t.float_type(), own, values);
  };
  // The other operand repeats along some axes, lacks the first, or is a number.
  const std::array extents{t.one_in(2) ? 1 : shape[0], t.one_in(2) ? 1 : shape[1],
                           t.one_in(3) ? 1 : shape[2]};
  const Tensor& full = operand(shape);
  const Optional other =
      t.one_in(4) ? Optional() : Optional(operand(Shape(std::span(extents).subspan(extents[0] == 1))));
  const Tensor& out = t.one_in(4) ? full : t.output(integers ? DType::i32 : t.float_type(), shape);
  const auto function = static_cast<ops::Binary>(t.between(0, static_cast<int>(ops::Binary::greater_equal)));
  const bool swapped = t.one_in(2);
  t.run([=, &full, &out](const Stream& s) {
    if (other) return ops::binary(s, function, swapped ? *other : full, swapped ? full : *other, out);
    swapped ? ops::binary(s, function, 2, full, out) : ops::binary(s, function, full, 2, out);
  });

  Answer answer(shape);
  for (std::int64_t i = 0; i < full.size(); ++i) {
    const std::int64_t row = i / shape[2];
    const double b =
        other.at((row / shape[1] % extents[0] * extents[1] + row % shape[1] % extents[1]) * extents[2] +
                     i % extents[2],
                 2);
    answer[i] = swapped ? combined(function, b, full[i], integers) : combined(function, full[i], b, integers);
  }
  t.expect(out, answer.values, 0, 1e-7);
}

void cast_trial(Trial& t) {
  const auto any_type = [&] {
    return t.among({DType::f32, DType::f16, DType::bf16, DType::f32, DType::f16, DType::f64, DType::i8,
                    DType::i16, DType::i32, DType::i64, DType::u8, DType::boolean});
  };
  const auto converted = [](DType type, double value) {
    if (type == DType::boolean) return value != 0 ? 1.0 : 0.0;
    if (type <= DType::f64) return value;
    const double limit = std::ldexp(1, 8 * static_cast<int>(size_of(type)) - 1);
    const double shift = type == DType::u8 ? limit : 0;
    return std::isnan(value) ? 0 : std::clamp(std::trunc(value), shift - limit, shift + limit - 1);
  };
  const Shape shape = elementwise_shape(t);
  const DType from = any_type(), to = any_type();
  Numbers values = t.numbers(shape.size(), -50000, 50000);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = converted(
        from, std::array<double, 5>{values[i], values[i] / 256, values[i] / 9999, 0, NAN}.at(i % 5));
  const Tensor& x = t.tensor(from, shape, values);
  const Tensor& out = t.output(to, shape);
  t.run([&](const Stream& s) { ops::cast(s, x, out); });
  t.expect(out, mapped(x, [&](double v) { return converted(to, v); }));
}

}  // namespace barecuda::trials
