#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

Numbers turned(const Tensor& x, const Tensor& frequencies, const ops::RopeOptions& options,
               const std::function<double(std::int64_t row)>& position_of) {
  const std::int64_t depth = x.view().shape()[3], pairs = frequencies.size();
  Answer answer(x.values());
  for (std::int64_t row = 0; row < x.size() / depth; ++row) {
    for (std::int64_t i = 0; i < pairs; ++i) {
      const std::int64_t first = row * depth + (options.interleaved ? 2 * i : i);
      const std::int64_t second = first + (options.interleaved ? 1 : pairs);
      const double angle = position_of(row) * frequencies[i];
      answer[first] = options.scale * (x[first] * std::cos(angle) - x[second] * std::sin(angle));
      answer[second] = options.scale * (x[second] * std::cos(angle) + x[first] * std::sin(angle));
    }
  }
  return answer.values;
}

}  // namespace

void rope_trial(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.between(1, 4), heads = t.between(1, 3),
                     pairs = t.length(64);
  const std::int64_t depth = 2 * pairs + (t.one_in(3) ? t.length(16) : 0);
  const Tensor& x = t.uniform(t.float_type(), {batch, tokens, heads, depth});
  const Tensor& frequencies = t.uniform(DType::f32, {pairs}, 0, 1);
  const Tensor& positions = t.integers({t.one_in(2) ? 1 : batch, tokens}, -5, t.among({100, 1000000}));
  const Tensor& out = t.one_in(2) ? x : t.output(x.type(), x.view().shape());
  ops::RopeOptions options{.interleaved = t.one_in(2), .scale = t.among({1.0F, 1.25F})};
  if (depth != 2 * pairs) options.depth = 2 * pairs;
  t.run([&, options](const Stream& s) { ops::rope(s, x, frequencies, positions, out, options); });

  t.expect(out,
           turned(x, frequencies, options,
                  [&](std::int64_t row) { return positions[row / heads % positions.size()]; }),
           2e-6);
}

void rope_append_trial(Trial& t) {
  const std::int64_t batch = t.batch(2), tokens = t.between(1, 5), heads = t.between(1, 3);
  const std::int64_t pairs = t.length(64), places = t.between(1, 9);
  const std::int64_t depth = 2 * pairs + (t.one_in(3) ? t.length(16) : 0);
  const DType type = t.float_type();
  const Tensor& q = t.uniform(type, {batch, heads * t.between(1, 4), tokens, depth});
  const Tensor& k = t.uniform(type, {batch, heads, tokens, depth});
  const Tensor& v = t.uniform(type, k.view().shape());
  const Tensor& keys = t.uniform(type, {batch, heads, places, depth});
  const Tensor& values = t.uniform(type, keys.view().shape());
  const Tensor& frequencies = t.uniform(DType::f32, {pairs}, 0, 1);
  const Tensor& starts = t.integers({t.one_in(2) ? 1 : batch}, -2, places);
  const bool as_number = starts.size() == 1 && t.one_in(2);
  ops::RopeOptions options{.interleaved = t.one_in(2), .scale = t.among({1.0F, 1.25F})};
  if (depth != 2 * pairs) options.depth = 2 * pairs;
  t.run([&, options, as_number](const Stream& s) {
    ops::rope_append(s, q, k, v, frequencies, as_number ? ops::Integers(std::llround(starts[0])) : starts,
                     keys, values, options);
  });

  const auto positions_of = [&](const Tensor& x) {
    return [&, rows = x.view().shape()[1] * tokens](std::int64_t row) {
      return starts[row / rows % starts.size()] + static_cast<double>(row % tokens);
    };
  };
  const auto appended = [&](const Tensor& cache, Numbers added) {
    Answer answer(cache.values()), rows(std::move(added));
    for (std::int64_t row = 0; row < batch * heads * tokens; ++row) {
      const std::int64_t place = std::llround(positions_of(k)(row));
      for (std::int64_t i = 0; i < depth && place >= 0 && place < places; ++i)
        answer[(row / tokens * places + place) * depth + i] = rows[row * depth + i];
    }
    return answer.values;
  };
  t.expect(q, turned(q, frequencies, options, positions_of(q)), 2e-6);
  t.expect(keys, appended(keys, turned(k, frequencies, options, positions_of(k))), 2e-6);
  t.expect(values, appended(values, v.values()));
}

}  // namespace barecuda::trials
