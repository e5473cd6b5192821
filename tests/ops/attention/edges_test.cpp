#include <barecuda/ops/attention.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "support/paths.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

const testing::SimulatedMachine hopper_device{.devices = {{.capability = {9, 0}}}};

/// One head whose key `i` has the value `i` in every column.
DeviceTensor<Half> counting_values(const Gpu& gpu, int keys) {
  std::vector<Half> values;
  for (int key = 0; key < keys; ++key) values.insert(values.end(), 8, Half(static_cast<float>(key)));
  return DeviceTensor<Half>::upload(gpu, values, {1, 1, keys, 8});
}

/// The first column of each row.
std::vector<float> first_column(const Gpu& gpu, const DeviceTensor<Half>& out) {
  const std::vector<Half> all = out.download(gpu);
  std::vector<float> column;
  for (std::size_t i = 0; i < all.size(); i += 8) column.push_back(static_cast<float>(all[i]));
  return column;
}

}  // namespace

// With zeros for q, every key that a query sees has the same weight, and the result is their mean index.
TEST_CASE("positions count back from the length, and a query with no key gives zeros") {
  const Rig rig(hopper_device);
  const Gpu gpu = rig.open();
  const auto q = DeviceTensor<Half>::zeros(gpu, {1, 1, 4, 8});
  const auto v = counting_values(gpu, 10);
  const auto out = DeviceTensor<Half>::uninitialized(gpu, q.shape());
  const auto means = [&](const ops::AttentionOptions& options) {
    out.fill(gpu, Half(-1));
    ops::attention(gpu, q, v, v, out, options);
    return first_column(gpu, out);
  };
  using Means = std::vector<float>;
  CHECK(means({.causal = true}) == Means{3, 3.5, 4, 4.5});
  CHECK(means({.causal = true, .key_lengths = 3}) == Means{0, 0, 0.5, 1});
  CHECK(means({.causal = true, .window = 2}) == Means{5.5, 6.5, 7.5, 8.5});
  CHECK(means({.window = 2}) == Means{6, 7, 8, 8.5});
  CHECK(means({.key_lengths = 0}) == Means{0, 0, 0, 0});
  CHECK(means({.key_lengths = DeviceTensor<std::uint32_t>::upload(gpu, std::array{UINT32_MAX}, {1})}) ==
        Means(4, 4.5));
  CHECK(means({.key_lengths = DeviceTensor<std::int64_t>::upload(gpu, std::array{INT64_MIN}, {1})}) ==
        Means(4, 0));
  // A mask of large finite numbers, as many models use, must not overflow where it covers a whole row.
  CHECK(means({.bias = DeviceTensor<float>::upload(gpu, std::array{-1e9F}, {1})}) == Means(4, 4.5));
}

TEST_CASE("one graph serves every length of a cache") {
  const Rig rig(hopper_device);
  const Gpu gpu = rig.open();
  const auto q = DeviceTensor<Half>::zeros(gpu, {1, 1, 1, 8});
  const auto cache = counting_values(gpu, 2000);
  const auto length = DeviceTensor<int>::zeros(gpu, {1});
  const auto out = DeviceTensor<Half>::uninitialized(gpu, q.shape());
  const Graph step = gpu.capture(
      [&] { ops::attention(gpu, q, cache, cache, out, {.causal = true, .key_lengths = length}); });
  for (const int keys : {1, 2, 129, 1001, 2000}) {
    length.fill(gpu, keys);
    step.launch(gpu);
    CHECK_EQ(first_column(gpu, out).front(), static_cast<float>(keys - 1) / 2);
  }
}

TEST_CASE("a batch may share its keys, and a NaN in one key that a query sees reaches its result") {
  const Rig rig(hopper_device);
  const Gpu gpu = rig.open();
  constexpr int keys = 301;
  const auto q = DeviceTensor<Half>::zeros(gpu, {40, 1, 128, 8});
  const auto k = DeviceTensor<Half>::zeros(gpu, {1, 1, keys, 8});
  const auto v = counting_values(gpu, keys);
  const auto out = DeviceTensor<Half>::uninitialized(gpu, q.shape());
  const auto shared = [](const AnyView& one) {
    return one.restride({40, 1, keys, 8}, std::array<std::int64_t, 4>{0, 0, 8, 1});
  };
  ops::attention(gpu, q, shared(k), shared(v), out);
  CHECK(first_column(gpu, out) == std::vector<float>(out.size() / 8, 150));
  k.slice(2, 45, 46).fill(gpu, Half(NAN));
  ops::attention(gpu, q, shared(k), shared(v), out);
  CHECK(std::ranges::all_of(first_column(gpu, out), [](float value) { return std::isnan(value); }));
}

TEST_CASE("attention's refusals name the operand") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto halves = [&](const Shape& shape) { return DeviceTensor<Half>::uninitialized(gpu, shape); };
  const auto q = halves({2, 4, 3, 16});
  const auto k = halves({2, 2, 5, 16});
  const auto out = halves(q.shape());
  const auto with = [&](const ops::AttentionOptions& options) { ops::attention(gpu, q, k, k, out, options); };
  const auto alone = [&](const AnyView& x) { ops::attention(gpu, x, x, x, halves(x.shape())); };
  const auto three_heads = halves({2, 3, 5, 16});
  CHECK_REFUSED(alone(halves({4, 3, 16})), invalid_argument, "ops::attention: q", "4 axes");
  CHECK_REFUSED(alone(halves({1, 1, 1, 12})), invalid_argument, "[1, 1, 1, 12]", "multiple of 8 up to 256");
  CHECK_REFUSED(alone(halves({1, 1, 1, 264})), invalid_argument, "multiple of 8 up to 256");
  CHECK_REFUSED(ops::attention(gpu, q, three_heads, three_heads, out), invalid_argument, "k has",
                "do not divide");
  CHECK_REFUSED(ops::attention(gpu, q, k, three_heads, out), invalid_argument, "v has shape [2, 3, 5, 16]",
                "[2, 2, 5, 16]");
  CHECK_REFUSED(ops::attention(gpu, q, k, k, DeviceTensor<float>::zeros(gpu, q.shape())), invalid_argument,
                "out holds f32");
  CHECK_REFUSED(ops::attention(gpu, q, out, out, out), invalid_argument, "out overlaps k");
  CHECK_REFUSED(with({.bias = halves({5, 3})}), invalid_argument, "bias has shape [5, 3]", "[2, 4, 3, 5]");
  CHECK_REFUSED(with({.key_lengths = DeviceTensor<int>::zeros(gpu, {3})}), invalid_argument, "key_lengths");
  CHECK_REFUSED(with({.scale = NAN}), invalid_argument, "scale");
  CHECK_REFUSED(with({.softcap = -1}), invalid_argument, "softcap");
  const AnyView endless = AnyView(k).restride({2, 2, 1 << 30, 16}, std::array<std::int64_t, 4>{0, 0, 0, 1});
  CHECK_REFUSED(ops::attention(gpu, q, endless, endless, out), unsupported, "keys", "limit");
}

TEST_CASE("bench attention checks each shape, and leaves the peer's time open" * simulator_only()) {
  const TempDir folder;
  const auto shapes = folder.write("shapes.json", R"({"attention": {
    "columns": ["heads", "kv_heads", "queries", "keys", "depth", "causal"], "rows": [[4, 2, 20, 30, 16, 1]]}})");
  const Outcome outcome = run_cli({"bench", "attention", "--simulate", "--json", "--shapes", shapes});
  CHECK_EQ(outcome.status, 0);
  CHECK(outcome.says(R"("case": "1x4x2x20x30x16x1", "mode": "bf16")"));
  CHECK(outcome.says(R"("peer_us": null)"));
}
