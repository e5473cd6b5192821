#include <algorithm>
#include <cmath>
#include <numeric>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

/// `kind` is a `Reduction`, or 4 for `argmax`.
double reduced(std::int64_t kind, Numbers row) {
  const double sum = std::accumulate(row.begin(), row.end(), 0.0);
  if (kind < 2) return kind == 0 || row.empty() ? sum : sum / static_cast<double>(row.size());
  const double sign = kind == 2 ? -1 : 1;
  if (row.empty()) return kind == 4 ? -1 : -sign * INFINITY;
  for (double& value : row) value *= sign;
  const std::int64_t best = ranking(row).front();
  return kind == 4 ? static_cast<double>(best) : sign * row.at(static_cast<std::size_t>(best));
}

}  // namespace

void reduce_trial(Trial& t, std::int64_t outer, std::int64_t length, std::int64_t inner) {
  const Shape shape{outer, length, inner};
  Numbers values = t.numbers(shape.size(), -2, 2);
  if (t.one_in(2)) std::ranges::transform(values, values.begin(), [](double v) { return std::round(4 * v); });
  if (t.one_in(4) && !values.empty()) values[values.size() / 2] = NAN;
  const Tensor& x = t.tensor(t.float_type(), shape, values);
  const Optional lengths = t.one_in(2) ? Optional() : Optional(t.integers({outer}, -1, length + 1));
  const std::int64_t kind = t.between(0, 4);
  const Tensor& out = t.output(kind == 4 ? DType::i32 : t.float_type(),
                               t.one_in(2) ? Shape{outer, inner} : Shape{outer, 1, inner});
  t.run([=, &x, &out](const Stream& s) {
    const ops::ReduceOptions options{.axis = 1, .lengths = lengths.view()};
    kind == 4 ? ops::argmax(s, x, out, options)
              : ops::reduce(s, static_cast<ops::Reduction>(kind), x, out, options);
  });

  Answer answer(out.view().shape());
  for (std::int64_t i = 0; i < out.size(); ++i) {
    Numbers row;
    for (std::int64_t j = 0; j < length && static_cast<double>(j) < lengths.at(i / inner, INFINITY); ++j)
      row.push_back(x[(i / inner * length + j) * inner + i % inner]);
    answer[i] = reduced(kind, row);
  }
  t.expect(out, answer.values, kind > 1 ? 0 : 2e-6 * (kind == 0 ? std::sqrt(length) : 1));
}

void small_reduction(Trial& t) {
  const std::int64_t outer = t.batch(4);
  const std::int64_t length = t.one_in(12) ? 0 : t.length(400);
  reduce_trial(t, outer, length, t.one_in(2) ? 1 : t.length(70));
}

}  // namespace barecuda::trials
