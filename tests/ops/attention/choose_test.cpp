// The rule and the division of the work, with no GPU and no simulator.
#include "ops/attention/choose.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "support/check.hpp"

using namespace barecuda;

namespace {

using attention::Hardware;
using attention::Sizes;

const Hardware h100{Tier::sm90a, 132, 227 << 10, 50 << 20};
const std::array<Hardware, 5> cards{{{Tier::sm75, 40, 64 << 10, 4 << 20},
                                     {Tier::sm80, 28, 99 << 10, 2 << 20},
                                     {Tier::sm80, 108, 163 << 10, 40 << 20},
                                     {Tier::sm90, 170, 99 << 10, 96 << 20},
                                     h100}};

Sizes random_sizes(std::mt19937& random) {
  const auto up_to = [&](unsigned most) { return static_cast<int>(random() % most) + 1; };
  Sizes s{.type = std::array{DType::f32, DType::f16, DType::bf16}.at(random() % 3),
          .batch = up_to(3),
          .kv_heads = up_to(5),
          .queries = up_to(1U << up_to(9)),
          .keys = up_to(1U << up_to(14)),
          .depth = 8 * up_to(32)};
  s.heads = s.kv_heads * up_to(8);
  if (random() % 3 == 0) s.behind = s.ahead = up_to(500) - 1;
  if (random() % 2 == 0) s.ahead = 0;
  return s;
}

/// For each query, the keys that it sees in the tiles that are walked for it, less those that it should see.
std::vector<int> surplus_keys(const Sizes& s, const attention::Plan& plan, int length) {
  const attention::Problem& p = plan.problem;
  const auto seen = [&](int token, int begin, int end) {
    const int position = length - s.queries + token;
    return std::max(0, std::min(end, position + s.ahead + 1) - std::max({0, begin, position - s.behind}));
  };
  std::vector<int> surplus(static_cast<std::size_t>(s.batch * s.heads * s.queries));
  for (int row = 0; int& keys : surplus) keys = -seen(row++ % s.queries, 0, length);
  for (int item = 0; item < p.schedule.items; ++item) {
    const attention::Work work = p.work(item);
    const attention::KeyWalk walk = p.walk(work, length, plan.tile_keys);
    const int end = walk.first_key + plan.tile_keys;
    REQUIRE(end <= length);
    REQUIRE(work.kv_head == work.first_head / (s.heads / s.kv_heads));
    for (int row = work.first_row; row < std::min(p.rows, work.first_row + p.schedule.tile_rows); ++row) {
      const attention::Query query = p.query(work, row);
      surplus.at(static_cast<std::size_t>(p.partial(work, query) / p.schedule.splits.value)) +=
          seen(query.token, end - walk.tiles * plan.tile_keys, end);
    }
  }
  return surplus;
}

}  // namespace

TEST_CASE("every plan fits its card, and covers each query's keys once without passing the length") {
  std::mt19937 random(1);
  for (std::size_t round = 0; round < 300; ++round) {
    CAPTURE(round);
    const Hardware& card = cards.at(round % cards.size());
    const Sizes sizes = random_sizes(random);
    const attention::Choice choice = choose(sizes, card);
    const attention::Plan plan = plan_for(sizes, card, choice);
    CHECK(choice.depth >= sizes.depth);
    CHECK(choice.splits <= attention::max_splits);
    CHECK(plan.shared_bytes <= card.shared_per_block);
    const auto length = static_cast<int>(random() % static_cast<unsigned>(sizes.keys + 1));
    CHECK(std::ranges::all_of(surplus_keys(sizes, plan, length), [](int keys) { return keys == 0; }));
  }
}

TEST_CASE("one query splits a long cache among the SMs, and a long prompt takes tall tiles whole") {
  for (const Hardware& card : cards) {
    const attention::Choice step = choose({.heads = 32, .kv_heads = 8, .keys = 8192, .depth = 128}, card);
    CHECK_EQ(step.rows, 16);
    CHECK_GT(8 * step.splits, card.sm_count / 2);
    const attention::Choice prompt =
        choose({.heads = 32, .kv_heads = 8, .queries = 4096, .keys = 4096, .depth = 64, .ahead = 0}, card);
    CHECK_GE(prompt.rows, 128);
    CHECK_EQ(prompt.splits, 1);
  }
  CHECK_EQ(choose({.heads = 8, .kv_heads = 8, .keys = 100, .depth = 64}, h100).splits, 1);

  // A cache that is only partly filled is worth splitting from a larger size on.
  const auto least_split_keys = [](bool lengths_on_device) {
    attention::Sizes sizes{.heads = 8, .kv_heads = 8, .keys = 64, .depth = 64};
    sizes.lengths_on_device = lengths_on_device;
    while (choose(sizes, h100).splits == 1) sizes.keys += 64;
    return sizes.keys;
  };
  CHECK(least_split_keys(true) > least_split_keys(false));
}
