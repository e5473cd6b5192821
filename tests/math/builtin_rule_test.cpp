// The built-in engine's decisions, which are pure functions of a product and the hardware.
#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "math/builtin/choose.hpp"
#include "math/builtin/correction.hpp"
#include "math/builtin/geometry.hpp"
#include "math/builtin/launches.hpp"
#include "math/builtin/lower.hpp"
#include "math/builtin/routine.hpp"
#include "math/operand.hpp"
#include "support/check.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using builtin::Family;

using builtin::Hardware;

constexpr Hardware h100{};
constexpr Hardware rtx3060{Tier::sm80, 28, 99 * 1024, 100 * 1024, 3 << 20, 1777, 203, 256, 128};
constexpr Hardware t4{Tier::sm75, 40, 64 * 1024, 64 * 1024, 4 << 20, 1590, 201, 512, 64};

template <class Spec>
builtin::Product product_of(const Spec& spec) {
  return builtin::lower(detail::resolve(spec));
}

template <class Spec>
builtin::Config rule_for(const Spec& spec, const Hardware& hardware = h100) {
  return builtin::options_for(product_of(spec), hardware).at(0).config;
}

std::int64_t cta_count(const Matmul& spec, const Hardware& hardware) {
  return builtin::launches_for(product_of(spec), rule_for(spec, hardware), hardware).front().product.ctas;
}

TEST_CASE("division by multiplication is exact for every int") {
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto by = static_cast<int>(random.between(1, INT32_MAX >> random.between(0, 30)));
    const int multiple = static_cast<int>(random.between(1, INT32_MAX / by)) * by;
    for (const int value : {0, multiple - 1, multiple, INT32_MAX}) {
      const gemm::Division result = gemm::Divisor::of(by).divide(value);
      REQUIRE_MESSAGE((result.quotient == value / by && result.remainder == value % by), value, " / ", by);
    }
  }
}

TEST_CASE("a schedule visits every tile of every batch once") {
  Random random(2);
  for (int i = 0; i < 60; ++i) {
    const Matmul spec{
        .m = random.between(1, 200), .n = random.between(1, 90), .k = 8, .batch = {1, random.between(1, 3)}};
    const gemm::Schedule schedule =
        builtin::schedule_tiles(product_of(spec), 16, 32, static_cast<int>(random.between(1, 9)));
    std::set<std::tuple<int, int, int>> seen;
    for (int index = 0; index < schedule.tiles; ++index) {
      const gemm::Tile tile = schedule.tile(index);
      REQUIRE((tile.row * std::int64_t{16} < spec.m && tile.column * std::int64_t{32} < spec.n &&
               tile.batch.inner < spec.batch.inner));
      seen.emplace(tile.batch.inner, tile.row, tile.column);
    }
    CHECK_EQ(std::ssize(seen),
             builtin::ceil_div(spec.m, 16) * builtin::ceil_div(spec.n, 32) * spec.batch.inner);
  }
}

TEST_CASE("every option has a name of its own, and fits the hardware") {
  Random random(3);
  for (int i = 0; i < 12; ++i) {
    const auto size = [&] {
      return random.between(1, std::int64_t{1} << random.between(3, 14)) * random.among({1, 8});
    };
    const Matmul spec{.m = size(),
                      .n = size(),
                      .k = size(),
                      .b_transposed = !random.one_in(4),
                      .type = random.among({DType::f32, DType::f16})};
    const builtin::Product product = product_of(spec);
    for (const Hardware& hardware : {h100, rtx3060, t4}) {
      const std::vector<builtin::Option> options = builtin::options_for(product, hardware);
      std::set<std::string> names;
      std::set<std::string> launches;
      for (const builtin::Option& option : options) {
        const builtin::KernelLaunch kernel =
            builtin::launches_for(product, option.config, hardware).front().product;
        const int widest = hardware.has_wgmma() ? gemm::max_cluster_size : 1;
        const bool fits = kernel.shared_bytes <= hardware.shared_per_cta && kernel.threads <= 1024 &&
                          kernel.cluster <= widest && kernel.ctas % kernel.cluster == 0 &&
                          option.workspace_bytes <= builtin::max_workspace_bytes;
        if (!fits) FAIL(to_string(option.config));
        names.insert(to_string(option.config));
        launches.insert(detail::cat(kernel.entry, ' ', kernel.ctas, ' ', kernel.shared_bytes, ' ',
                                    option.config.splits, option.config.streams,
                                    static_cast<int>(option.config.staging)));
      }
      if (!hardware.has_wgmma()) CHECK_EQ(launches.size(), options.size());
      const builtin::Config any =
          options.at(static_cast<std::size_t>(random.between(0, std::ssize(options) - 1))).config;
      CHECK(builtin::option_named(product, hardware, to_string(any)).value_or(builtin::Option{}).config ==
            any);
      CHECK_FALSE(options.empty());
      CHECK_EQ(names.size(), options.size());
    }
  }
}

TEST_CASE("the rule takes the path that was made for each kind of shape") {
  const auto linear = [](int m, int n, int k) {
    return Matmul{.m = m, .n = n, .k = k, .b_transposed = true, .type = DType::f16};
  };
  CHECK(rule_for(Matmul{.m = 1, .n = 3000, .k = 3000, .b_transposed = true}).family == Family::gemv);
  CHECK(rule_for(linear(3000, 3000, 3000)).family == Family::hopper);
  CHECK(rule_for(linear(3000, 3000, 3000)).staging == builtin::Staging::none);
  CHECK(rule_for(linear(3000, 3000, 3001)).staging == builtin::Staging::align);
  CHECK(cta_count(linear(40, 40, 400000), h100) >= h100.sm_count / 2);
  CHECK(rule_for(Matmul{.m = 3000, .n = 3000, .k = 3000, .type = DType::f16}).staging ==
        builtin::Staging::none);
  CHECK(rule_for(linear(3000, 3000, 3000), rtx3060).splits == 1);

  Conv2d conv{.n = 16,
              .c = 3,
              .h = 200,
              .w = 200,
              .k = 48,
              .r = 5,
              .s = 5,
              .stride = 2,
              .layout = Layout::nhwc,
              .type = DType::f16};
  CHECK(rule_for(conv).staging == builtin::Staging::fold);
  conv.c = conv.groups = 48;
  CHECK(rule_for(conv).family == Family::depthwise);
}

TEST_CASE("a tree's answers pick its leaf, and the trees' sum is bounded") {
  builtin::Tree tree{.questions = {{{0, 1}, {1, 1}, {2, 1}, {0, 5}}}, .leaves = {}};
  tree.leaves[0b1010] = 205;
  tree.leaves[0b1011] = -205;
  CHECK_EQ(builtin::correction({2, 1, 2}, {&tree, 1}), doctest::Approx(std::exp(0.1)).epsilon(0.001));
  CHECK_EQ(builtin::correction({6, 1, 2}, {&tree, 1}), doctest::Approx(std::exp(-0.1)).epsilon(0.001));
  CHECK_EQ(builtin::correction({}, {&tree, 1}), 1);
  const std::vector forest(100, tree);
  CHECK(builtin::correction({2, 1, 2}, forest) < 1.7);
  CHECK(builtin::correction({6, 1, 2}, forest) >= 0.6);
}

TEST_CASE("the trees choose among the model's favourites") {
  Random random(6);
  for (int i = 0; i < 20; ++i) {
    const builtin::Product product = product_of(Matmul{.m = random.between(1, 1 << random.between(1, 11)),
                                                       .n = 64 * random.between(1, 600),
                                                       .k = 64 * random.between(1, 100),
                                                       .b_transposed = true,
                                                       .type = DType::f16});
    const std::vector<builtin::Option> options = builtin::options_for(product, h100);
    const auto by_model = [&](const builtin::Option& option) {
      return builtin::option_named(product, h100, to_string(option.config)).value().microseconds;
    };
    const double chosen = by_model(options.front());
    CHECK(std::ranges::count_if(options, [&](const auto& option) { return by_model(option) < chosen; }) < 64);
    CHECK(std::ranges::is_sorted(options, {}, &builtin::Option::microseconds));
  }
}

TEST_CASE("filters are prepared once, so their layout does not change a large convolution's kernel") {
  Random random(7);
  for (int i = 0; i < 20; ++i) {
    const std::int64_t channels = 32 * random.between(2, 16);
    const std::int64_t side = random.between(3000, 6000) / channels;
    Conv2d conv{.n = random.between(16, 64),
                .c = channels,
                .h = side,
                .w = side,
                .k = channels,
                .r = 3,
                .s = 3,
                .layout = Layout::nhwc,
                .type = random.among({DType::f32, DType::f16})};
    builtin::Config expected = rule_for(conv);
    expected.staging = builtin::Staging::align;
    conv.filter_layout = Layout::nchw;
    CHECK_EQ(to_string(rule_for(conv)), to_string(expected));
  }
}

TEST_CASE("early blocks prefetch all of small operands, and only the start of large ones") {
  const auto prefetch_of = [](int m, int n, int k) {
    const builtin::Product product =
        product_of(Matmul{.m = m, .n = n, .k = k, .b_transposed = true, .type = DType::f16});
    return builtin::lay_out(product, {Family::hopper, 64, 64, 1, 2}, h100)
        .value_or(builtin::Geometry{})
        .pipeline.prefetch;
  };
  Random random(4);
  for (int i = 0; i < 50; ++i) {
    const auto down = static_cast<int>(random.between(1, 8));
    const auto across = static_cast<int>(random.between(1, 32));
    const gemm::Prefetch small = prefetch_of(64 * down, 64 * across, 512);
    CHECK_EQ(small.bytes, 1024);
    CHECK_EQ(small.a_sharers.value, across);
    CHECK_EQ(small.b_sharers.value, down);
    const gemm::Prefetch large = prefetch_of(64 * down, 64 * across, 1 << 20);
    CHECK_EQ(large.pace, small.pace);
    CHECK_EQ(large.bytes * 64.0 * (down + across), doctest::Approx(12 << 20).epsilon(0.001));
  }
}

TEST_CASE("operands too large to copy at once are copied in pieces, for the same kernels") {
  const auto odd = [](int side) { return Matmul{.m = side, .n = side, .k = side, .type = DType::f16}; };
  const builtin::Option large = builtin::options_for(product_of(odd(20001)), h100).at(0);
  const builtin::Option small = builtin::options_for(product_of(odd(6001)), h100).at(0);
  CHECK(large.config.family == Family::hopper);
  CHECK(large.workspace_bytes <= builtin::max_workspace_bytes);
  CHECK(large.microseconds < 1.6 * small.microseconds * std::pow(20001.0 / 6001, 3));
}

TEST_CASE("the segments of a schedule cover each block of k once, in the slots that the reduction reads") {
  Random random(5);
  int shared = 0;
  for (int i = 0; i < 200; ++i) {
    const builtin::Product product = product_of(Matmul{.m = random.between(1, 900),
                                                       .n = 8 * random.between(1, 90),
                                                       .k = 8 * random.between(1, 400),
                                                       .b_transposed = true});
    const bool streams = random.one_in(2);
    const builtin::Config config{.rows = 64,
                                 .columns = 64,
                                 .splits = streams ? 1 : static_cast<int>(random.between(2, 40)),
                                 .streams = streams};
    const std::optional<builtin::Geometry> geometry = builtin::lay_out(product, config, rtx3060);
    if (!geometry) continue;
    ++shared;
    const gemm::Schedule& s = geometry->schedule;
    int tile = 0;
    int block = 0;
    int slot = -1;
    const auto follows = [&](const gemm::Segment& segment) {
      REQUIRE((segment.tile == tile && segment.first_block == block && segment.blocks > 0));
      if (tile >= s.sharing.first_tile) {
        REQUIRE((segment.slot > slot && segment.slot == s.sharing.slot(tile - s.sharing.first_tile, block)));
        REQUIRE((std::int64_t{segment.slot} + 1) * s.sharing.slot_rows * 64 * 4 <= geometry->partial_bytes);
        slot = segment.slot;
      }
      block = (block + segment.blocks) % s.k_blocks;
      if (block == 0) ++tile;
      return segment.continues;
    };
    for (int unit = 0; unit < s.units; ++unit) {
      if (follows(s.segment(unit, false, 0))) REQUIRE_FALSE(follows(s.segment(unit, true, 0)));
    }
    CHECK_EQ(tile, s.tiles);
  }
  CHECK(shared > 80);
}

TEST_CASE("the portable rule makes sensible choices on the GPUs that people own" * simulator_only()) {
  struct Card {
    testing::SimulatedDevice device;
    double gigabytes_per_second;
    double teraflops;
  };
  for (const Card& card : {Card{{"Tesla T4", {7, 5}, 40}, 320, 65},
                           {{"NVIDIA GeForce RTX 3060", {8, 6}, 28}, 360, 25.5},
                           {{"NVIDIA L4", {8, 9}, 58}, 300, 121},
                           {{"NVIDIA GeForce RTX 4090", {8, 9}, 128}, 1008, 165},
                           {{"NVIDIA GeForce RTX 5090", {12, 0}, 170}, 1792, 209.5}}) {
    INFO(card.device.name);
    const Rig rig({.devices = {card.device}});
    const Hardware hardware = builtin::hardware_of(rig.open(), builtin::Mode::fp16);
    const auto linear = [](int m, int n, int k) {
      return Matmul{.m = m, .n = n, .k = k, .b_transposed = true, .type = DType::f16};
    };
    const auto best = [&](const Matmul& spec) {
      return builtin::options_for(product_of(spec), hardware).at(0);
    };

    // A large product gets large tiles, and is expected to run somewhat below the data sheet's peak.
    const builtin::Option large = best(linear(5000, 5000, 5000));
    CHECK((large.config.family == Family::pipelined && large.config.rows * large.config.columns >= 128 * 64));
    CHECK_EQ(large.config.splits, 1);
    CHECK_EQ(2 * 125e3 / large.microseconds, doctest::Approx(0.8 * card.teraflops).epsilon(0.25));
    // A few rows are bound by memory, so they need every SM and no tall tile.
    for (const int rows : {1, 24}) {
      const builtin::Option thin = best(linear(rows, 12000, 6000));
      CHECK(thin.config.rows <= 64);
      CHECK(cta_count(linear(rows, 12000, 6000), hardware) >= hardware.sm_count);
      CHECK_EQ(144e3 / thin.microseconds, doctest::Approx(0.75 * card.gigabytes_per_second).epsilon(0.25));
    }
    CHECK(cta_count(linear(40, 40, 400000), hardware) >= hardware.sm_count / 2);
    CHECK(cta_count(linear(300, 700, 2000), hardware) >= hardware.sm_count / 2);
    CHECK_EQ(best(linear(2000, 2000, 64)).workspace_bytes, 0);
    CHECK(best(linear(40000, 32, 300 * 8)).config.columns <= 64);
    CHECK(best({.m = 3000, .n = 3000, .k = 3000, .type = DType::f16}).config.staging ==
          builtin::Staging::none);
  }
}

TEST_CASE("a side beyond the kernels' indices is refused with the limit") {
  CHECK_REFUSED(product_of(Matmul{.m = std::int64_t{1} << 31, .n = 1, .k = 1}), unsupported,
                "m up to 2147482623", "split");
}

}  // namespace
}  // namespace barecuda::test
