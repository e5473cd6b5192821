// The built-in engine's decisions, which are pure functions: no driver is loaded here.
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "math/builtin/choose.hpp"
#include "math/builtin/geometry.hpp"
#include "math/builtin/lower.hpp"
#include "math/builtin/steps.hpp"
#include "math/operand.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

using builtin::Family;
using builtin::Generation;
using builtin::Target;

constexpr Target kH100{Generation::sm90a, 132, 227 * 1024};
constexpr Target kRtx3060{Generation::sm80, 28, 99 * 1024};
constexpr Target kT4{Generation::sm75, 40, 64 * 1024};

template <class Spec>
builtin::Product product_of(const Spec& spec) {
  return builtin::lower(detail::resolve(spec));
}

template <class Spec>
builtin::Choice rule_for(const Spec& spec, const Target& machine = kH100) {
  return builtin::options_for(product_of(spec), machine).at(0).choice;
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

TEST_CASE("every option has a name of its own, and fits the machine") {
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
    for (const Target& machine : {kH100, kRtx3060, kT4}) {
      const std::vector<builtin::Option> options = builtin::options_for(product, machine);
      std::set<std::string> names;
      for (const builtin::Option& option : options) {
        const builtin::Step step = builtin::steps_for(product, option.choice, machine).product;
        const int widest = machine.generation == Generation::sm90a ? gemm::kMaxClusterSize : 1;
        const bool fits = step.shared_bytes <= machine.shared_per_block && step.threads <= 1024 &&
                          step.cluster <= widest && step.blocks % step.cluster == 0 &&
                          option.workspace_bytes <= builtin::kMaxWorkspaceBytes;
        if (!fits) FAIL(to_string(option.choice));
        names.insert(to_string(option.choice));
      }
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
  CHECK(rule_for(linear(64, 64, 20000)).splits > 1);
  CHECK(rule_for(linear(64, 64, 20000), kT4).splits > 1);
  CHECK(rule_for(linear(3000, 3000, 3000), kRtx3060).splits == 1);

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

TEST_CASE("early blocks prefetch all of small operands, and only the start of large ones") {
  const auto prefetch_of = [](int m, int n, int k) {
    const builtin::Product product =
        product_of(Matmul{.m = m, .n = n, .k = k, .b_transposed = true, .type = DType::f16});
    return builtin::lay_out(product, {Family::hopper, 64, 64, 1, 2}, kH100)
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

TEST_CASE("operands too large to copy are read where they lie") {
  const Matmul spec{.m = 20001, .n = 20001, .k = 20001, .type = DType::f16};
  CHECK_EQ(builtin::options_for(product_of(spec), kH100).at(0).workspace_bytes, 0);
}

TEST_CASE("a side beyond the kernels' indices is refused with the limit") {
  CHECK_REFUSED(product_of(Matmul{.m = std::int64_t{1} << 31, .n = 1, .k = 1}), unsupported,
                "m up to 2147482623", "split");
}

}  // namespace
}  // namespace barecuda::test
