#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {

PhiloxWords philox_of(PhiloxWords counter, std::uint64_t seed) {
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32U); };
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = 0xD2511F53ULL * counter[0], second = 0xCD9E8D57ULL * counter[2];
    counter = {high(second) ^ counter[1] ^ (low(seed) + round * 0x9E3779B9U), low(second),
               high(first) ^ counter[3] ^ (high(seed) + round * 0xBB67AE85U), low(first)};
  }
  return counter;
}

void random_trial(Trial& t) {
  const Tensor& out = t.output(t.float_type(), {t.batch(3), t.length(1500)});
  const bool normal = t.one_in(2);
  const std::int64_t seed = t.between(0, std::int64_t{1} << 50U), offset = t.between(0, 1000);
  const auto given = [&](std::int64_t number, DType type) {
    return t.one_in(2) ? ops::Integers(number)
                       : ops::Integers(t.tensor(type, {1}, {static_cast<double>(number)}));
  };
  const ops::Integers seeds = given(seed, DType::i64), offsets = given(offset, DType::u32);
  t.run([=, &out](const Stream& s) {
    if (normal)
      return ops::random_normal(s, out, {.mean = 1, .deviation = 2, .seed = seeds, .offset = offsets});
    ops::random_uniform(s, out, {.low = -2, .high = 2, .seed = seeds, .offset = offsets});
  });

  const double below_two = 2 - (out.type() == DType::f32   ? 0x1p-23
                                : out.type() == DType::f16 ? 0x1p-10
                                                           : 0x1p-7);
  Numbers answer(out.view().size());
  for (std::uint32_t i = 0; i < answer.size(); ++i) {
    const PhiloxWords words =
        philox_of({i / 4, 0, static_cast<std::uint32_t>(offset), 0}, static_cast<std::uint64_t>(seed));
    const auto uniform = [&](std::uint32_t word) { return (words.at(word) >> 8U) * 0x1p-24; };
    const double radius = std::sqrt(-2 * std::log((static_cast<float>(words.at(i & 2U)) + 0.5F) * 0x1p-32));
    const double angle = 2 * std::numbers::pi * uniform((i & 2U) + 1);
    answer[i] = normal ? 1 + 2 * radius * (i % 2 == 0 ? std::cos(angle) : std::sin(angle))
                       : std::min(4 * uniform(i % 4) - 2, below_two);
  }
  t.expect(out, answer, normal ? 3e-6 : 0);
}

}  // namespace barecuda::trials
