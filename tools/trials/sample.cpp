#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

ops::SampleOptions any_sampling(Trial& t) {
  return {.temperature = t.among({1.0F, 1.0F, 0.6F, 2.0F, 0.0F}),
          .top_k = t.among({0, 0, 5, 40}),
          .top_p = t.among({1.0F, 0.9F, 0.3F}),
          .seed = t.between(0, 1000)};
}

}  // namespace

Numbers sampling_probabilities(std::span<const double> logits, const ops::SampleOptions& options,
                               double slack) {
  std::vector<std::int64_t> order = ranking(logits);
  if (options.top_k != 0 && options.top_k < std::ssize(order))
    order.resize(static_cast<std::size_t>(options.top_k));
  const auto weight = [&, first = logits.data()](std::int64_t token) {
    if (options.temperature == 0) return token == order[0] ? 1.0 : 0.0;
    return std::exp((first[token] - first[order[0]]) / options.temperature);
  };
  double total = 0;
  for (const std::int64_t token : order) total += weight(token);
  Answer probabilities(Shape{logits.size()});
  double kept = 0;
  for (const std::int64_t token : order) {
    if (kept < (options.top_p + slack) * total) kept += probabilities[token] = weight(token);
  }
  for (double& probability : probabilities.values) probability /= kept;
  return probabilities.values;
}

void sample_trial(Trial& t, std::int64_t rows, std::int64_t columns) {
  Numbers values = t.numbers(Shape{rows, columns}.size(), -4, 4);
  for (std::size_t i = 1; columns > 1 && i < values.size(); i += 3) values[i] = minus_infinity;
  const Tensor& logits = t.tensor(t.float_type(), {rows, columns}, values);
  const Tensor& out = t.output(DType::i32, {rows});
  ops::SampleOptions options = any_sampling(t);
  if (t.one_in(2)) options.offset = t.integers({rows}, 0, 99);
  t.run([&, options](const Stream& s) { ops::sample(s, logits, out, options); });
  t.expect(out, [&logits, options, columns](const Numbers& tokens) -> std::string {
    auto row = logits.values().begin();
    for (const double token : tokens) {
      const Numbers allowed = sampling_probabilities({row, row + columns}, options, 1e-5);
      if (token < 0 || token >= static_cast<double>(columns) || allowed[static_cast<std::size_t>(token)] == 0)
        return "token " + std::to_string(token) + " may not be drawn";
      row += columns;
    }
    return "";
  });
}

void small_sample(Trial& t) {
  const std::int64_t rows = t.batch(4);
  sample_trial(t, rows, t.length(900));
}

}  // namespace barecuda::trials
