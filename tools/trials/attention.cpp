#include <algorithm>
#include <cmath>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
namespace {

/// A number, or a tensor for all or for each, with values on both sides of the range.
ops::Integers draw_lengths(Trial& t, AttentionCase& c) {
  const auto clamped = [&](double length) {
    return std::clamp(static_cast<std::int64_t>(length), std::int64_t{0}, c.keys);
  };
  c.lengths.assign(static_cast<std::size_t>(c.batch), c.keys);
  if (t.one_in(2)) return c.keys + t.between(0, 1);
  if (t.one_in(5)) {
    const std::int64_t length = t.between(1, c.keys);
    std::ranges::fill(c.lengths, length);
    return length;
  }
  const Shape shape{t.one_in(4) ? 1 : c.batch};
  const auto keys = static_cast<double>(c.keys);
  const Tensor& lengths = t.tensor(t.among({DType::i32, DType::i32, DType::i64}), shape,
                                   t.numbers(shape.size(), -keys / 8, keys * 1.2));
  for (std::size_t i = 0; i < c.lengths.size(); ++i)
    c.lengths[i] = clamped(lengths.values()[i % shape.size()]);
  return lengths.view();
}

/// Keys or values, with NaN past each length.
const Tensor& draw_cache(Trial& t, const AttentionCase& c, DType type) {
  const Shape shape{c.batch, c.kv_heads, c.keys, c.depth};
  Numbers values = t.numbers(shape.size(), -1, 1);
  for (std::int64_t head = 0; head < c.batch * c.kv_heads; ++head) {
    const std::int64_t length = c.lengths.at(static_cast<std::size_t>(head / c.kv_heads));
    std::fill_n(values.begin() + (head * c.keys + length) * c.depth, (c.keys - length) * c.depth, NAN);
  }
  return t.tensor(type, shape, std::move(values));
}

/// Any of its axes may be shared or missing. A run of it masks, which may leave rows with no key.
const Tensor& draw_bias(Trial& t, const AttentionCase& c, DType type) {
  std::vector<std::int64_t> extents{c.batch, c.heads, c.queries, c.keys};
  for (std::int64_t& extent : extents) extent = t.one_in(&extent == &extents.back() ? 8 : 2) ? 1 : extent;
  const auto shape = Shape(std::span(extents).last(static_cast<std::size_t>(t.between(1, 4))));
  Numbers values = t.numbers(shape.size(), -4, 4);
  std::fill_n(values.begin(), std::min(t.between(0, 2 * c.keys), std::ssize(values) / 2), -INFINITY);
  return t.tensor(t.one_in(3) ? DType::f32 : type, shape, std::move(values));
}

}  // namespace

AttentionCase draw_sizes(Trial& t, std::int64_t most_queries, std::int64_t most_keys) {
  AttentionCase c{.batch = t.batch(2), .kv_heads = t.between(1, 2)};
  c.heads = c.kv_heads * t.among({1, 1, 2, 3, 4, 6});
  c.queries = std::max<std::int64_t>(
      1, (t.one_in(2) ? t.length(most_queries) : t.between(1, most_queries)) * c.kv_heads / c.heads);
  c.keys = t.one_in(4) ? t.length(most_keys) : t.between(1, most_keys);
  c.depth = t.one_in(2) ? 8 * t.between(1, 32) : t.among({32, 40, 64, 64, 80, 128, 256});
  return c;
}

Chooser any_kernel(Trial& t) {
  const auto pick = static_cast<std::size_t>(t.between(0, 11));
  const int splits = t.among({1, 1, 1, 1, 2, 3, 5, 19});
  return [=](const attention::Sizes& sizes, const attention::Hardware& hardware) {
    std::vector<attention::Choice> choices;
    for_each_choice(sizes, hardware, [&](attention::Choice choice) { choices.push_back(choice); });
    attention::Choice choice = choices[pick % choices.size()];
    choice.splits = splits;
    return choice;
  };
}

void attention_trial(Trial& t, AttentionCase c, DType type, const Chooser& chooser) {
  ops::AttentionOptions options{.causal = t.one_in(2), .key_lengths = draw_lengths(t, c)};
  if (t.one_in(4)) options.scale = t.among({0.03F, 0.25F, -0.125F, 0.0F});
  if (t.one_in(4)) options.window = t.length(c.keys + 8);
  if (t.one_in(5)) options.softcap = t.among({1.5F, 30.0F});
  const Tensor* bias = t.one_in(4) ? &draw_bias(t, c, type) : nullptr;
  if (bias != nullptr) options.bias = *bias;
  c.scale = options.scale.value_or(1 / std::sqrt(static_cast<float>(c.depth)));
  c.causal = options.causal;
  c.window = options.window.value();
  c.softcap = options.softcap;

  // Scores spread widely enough that a few keys matter in each row, so that one wrong key shows.
  const Shape shape{c.batch, c.heads, c.queries, c.depth};
  const Tensor& q = t.uniform(type, shape, -6, 6);
  const Tensor& k = draw_cache(t, c, type);
  const Tensor& v = draw_cache(t, c, type);
  const Tensor& out = t.one_in(5) ? q : t.output(type, shape);
  t.run([&, options, chooser](const Stream& stream) {
    attention::run(stream, q, k, v, out, options, chooser);
  });
  // The weights are rounded to the type, and no value is above 1.
  const double half_step = type == DType::f16 ? 0x1p-11 : 0x1p-8;
  t.expect(out, attention_reference(c, q.values(), k.values(), v.values(), bias),
           type == DType::f32 ? 1e-5 : half_step);
}

void any_attention(Trial& t, const AttentionCase& c) {
  const DType type = t.float_type();
  attention_trial(t, c, type, any_kernel(t));
}

}  // namespace barecuda::trials
