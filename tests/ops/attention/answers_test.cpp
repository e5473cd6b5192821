
#include "ops/attention/run.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

/// Runs the entries that are exactly `depth` deep.
void check_entries(const Gpu& gpu, Tier tier, DType type, int depth, std::uint64_t& seed) {
  const attention::Hardware hardware{.tier = tier,
                                     .shared_per_block = static_cast<int>(gpu.info().shared_bytes_per_block)};
  for_each_choice({.type = type, .depth = depth}, hardware, [&](attention::Choice choice) {
    if (choice.depth != depth) return;
    ++seed;
    INFO("seed ", seed, " on ", to_string(tier), " with ", choice.rows, " rows");
    Trial t(gpu, seed, Arrangement::padded);
    choice.splits = t.among({1, 1, 2});
    const AttentionCase c{
        .heads = 2, .queries = choice.rows / 2 + 3, .keys = 290, .depth = depth - 8 * t.between(0, 1)};
    attention_trial(t, c, type, [=](const auto& /*sizes*/, const auto& /*hardware*/) { return choice; });
    t.enqueue(gpu);
    CHECK_EQ(t.problem(t.download(gpu)), "");
  });
}

}  // namespace

// The simulator runs the stand-in for the `wgmma` entries.
TEST_CASE("each entry of each tier agrees with FP64") {
  const Rig rig({.devices = {{.capability = {9, 0}}}});
  std::uint64_t seed = 0;
  for (const Tier tier : {Tier::sm75, Tier::sm80, Tier::sm90, Tier::sm90a}) {
    const Gpu gpu = rig.open(Profile::driver_only(), {.tier_limit = tier});
    if (!tier.target.ptx_runs_on(gpu.info().capability)) continue;
    for (const DType type : {DType::f16, DType::bf16, DType::f32}) {
      for (int depth = 16; depth <= 256; depth += 16) check_entries(gpu, tier, type, depth, seed);
    }
  }
}

TEST_CASE("attention agrees with FP64 on any kernel, for any shape and options") {
  check_answers(
      [](Trial& t) { any_attention(t, on_gpu() ? draw_sizes(t, 300, 450) : draw_sizes(t, 150, 270)); }, 72);
}

TEST_CASE("attention agrees with FP64 for a few queries and many keys") {
  check_answers(
      [](Trial& t) {
        const DType type = t.float_type();
        attention_trial(t, draw_sizes(t, 8, 2500), type, attention::choose);
      },
      12);
}

TEST_CASE("attention agrees with FP64 when each SM has several tiles") {
  check_answers(
      [](Trial& t) {
        any_attention(t, {.batch = t.gpu().info().sm_count / 4 + 1,
                          .heads = 4,
                          .kv_heads = t.among({2, 4}),
                          .queries = t.between(130, 260),
                          .keys = t.between(130, 300),
                          .depth = t.among({8, 8, 8, 40})});
      },
      4);
}

TEST_CASE("attention conforms") {
  check_conformance([](Trial& t) { any_attention(t, draw_sizes(t, 20, 70)); });
}
