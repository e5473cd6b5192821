#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

Numbers softmax_of(const Tensor& x, std::int64_t columns, double scale, bool logarithm) {
  Numbers out;
  for (auto row = x.values().begin(); row != x.values().end(); row += columns) {
    const double peak = *std::max_element(row, row + columns);
    double total = 0;
    for (std::int64_t i = 0; i < columns; ++i) total += std::exp((row[i] - peak) * scale);
    for (std::int64_t i = 0; i < columns; ++i) {
      const double log = std::isinf(peak) ? peak : (row[i] - peak) * scale - std::log(total);
      out.push_back(logarithm ? log : std::exp(log));
    }
  }
  return out;
}

}  // namespace

void softmax_trial(Trial& t, const Shape& shape) {
  const std::int64_t columns = shape[shape.rank() - 1];
  const double centre = t.among({0.0, 0.0, 300.0, -300.0});
  Numbers logits = t.numbers(shape.size(), centre - 8, centre + 8);
  if (t.one_in(3)) {
    // A run of masked elements, long enough to cover whole chunks and sometimes a whole row.
    const auto masked = std::min<std::int64_t>(t.between(1, 2 * columns), std::ssize(logits));
    std::fill_n(logits.begin(), masked, -INFINITY);
  }
  const Tensor& x = t.tensor(t.float_type(), shape, logits);
  const Tensor& out = t.one_in(4) ? x : t.output(t.float_type(), shape);
  const float scale = t.among({1.0F, 1.0F, 0.125F, 2.5F});
  const bool logarithm = t.one_in(2);
  t.run([&, scale, logarithm](const Stream& s) {
    (logarithm ? ops::log_softmax : ops::softmax)(s, x, out, {.scale = scale});
  });
  t.expect(out, softmax_of(x, columns, scale, logarithm), logarithm ? 2e-6 : 0, logarithm ? 3e-7 : 1e-5);
}

void small_softmax(Trial& t) { softmax_trial(t, {t.batch(3), t.between(1, 4), t.length(1200)}); }

}  // namespace barecuda::trials
