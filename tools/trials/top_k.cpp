#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {

void top_k_trial(Trial& t, std::int64_t rows, std::int64_t columns, std::int64_t most) {
  const std::int64_t k = std::min(t.one_in(4) ? most : t.length(most), columns);
  Numbers logits = t.numbers(Shape{rows, columns}.size(), -20, 20);
  if (t.one_in(2)) std::ranges::transform(logits, logits.begin(), [](double v) { return std::round(v); });
  for (std::size_t i = 2; i < logits.size(); i += 301) logits[i] = i % 2 == 0 ? minus_infinity : std::nan("");
  const Tensor& x = t.tensor(t.float_type(), {rows, columns}, logits);
  const Tensor& values = t.output(t.float_type(), {rows, k});
  const Tensor& indices = t.output(DType::i32, {rows, k});
  t.run([&](const Stream& s) { ops::top_k(s, x, values, indices); });

  Numbers best, where;
  for (auto row = x.values().begin(); row != x.values().end(); row += columns) {
    const std::vector<std::int64_t> order = ranking({row, row + columns});
    for (const std::int64_t index : std::span(order.begin(), order.begin() + k)) {
      best.push_back(row[index]);
      where.push_back(static_cast<double>(index));
    }
  }
  t.expect(values, best);
  t.expect(indices, where);
}

void small_top_k(Trial& t) {
  const std::int64_t rows = t.batch(3);
  top_k_trial(t, rows, t.length(700), 64);
}

}  // namespace barecuda::trials
