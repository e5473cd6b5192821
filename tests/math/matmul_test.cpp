#include <cmath>

#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

using Floats = std::vector<float>;

DeviceTensor<float> random_tensor(const Gpu& gpu, const Shape& shape, std::uint64_t seed) {
  const std::vector<double> values = Random(seed).values(shape.size());
  return DeviceTensor<float>::upload(gpu, Floats(values.begin(), values.end()), shape);
}

TEST_CASE("sgemm is row-major, with transposes, alpha and beta") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const auto a = DeviceTensor<float>::upload(gpu, Floats{1, 2, 3, 4, 5, 6});
    const auto b = DeviceTensor<float>::upload(gpu, Floats{1, 0, 2, 0, 1, 3});
    const auto c = DeviceTensor<float>::upload(gpu, Floats(4, NAN));
    const std::size_t m = 2;
    sgemm(gpu, {.m = m, .n = 2, .k = 3, .b_transposed = true}, a, b, c);
    CHECK(c.download(gpu) == Floats{7, 11, 16, 23});
    sgemm(gpu, {.m = 2, .n = 2, .k = 3, .a_transposed = true, .alpha = 2, .beta = -1}, a, b, c);
    CHECK(c.download(gpu) == Floats{17, 19, 16, 13});
  });
}

TEST_CASE("sgemm_batched broadcasts a stride of 0 and leaves gaps alone") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const auto a = DeviceTensor<float>::upload(gpu, Floats{1, 2});
    const auto b = DeviceTensor<float>::upload(gpu, Floats{1, 1, 10, 100});
    const auto c = DeviceTensor<float>::upload(gpu, Floats{-1, -1, -1});
    sgemm_batched(gpu, {.m = 1, .n = 1, .k = 2, .batch = 2, .a_stride = 0, .c_stride = 2}, a, b, c);
    CHECK(c.download(gpu) == Floats{3, -1, 210});
  });
}

TEST_CASE("k = 0 leaves the addends and the activation") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const DeviceTensor<float> none;
    const auto c = DeviceTensor<float>::upload(gpu, Floats{1, -2});
    sgemm(gpu, {.m = 1, .n = 2, .k = 0, .beta = 3}, none, none, c);
    CHECK(c.download(gpu) == Floats{3, -6});
    const auto bias = DeviceTensor<float>::upload(gpu, Floats{5, -5});
    c.fill(gpu, NAN);
    matmul(gpu, {.m = 1, .n = 2, .k = 0, .bias = true, .activation = Activation::relu}, none, none, c,
           {.bias = bias});
    CHECK(c.download(gpu) == Floats{5, 0});
  });
}

TEST_CASE("an empty output makes no call at all" * simulator_only()) {
  const Rig rig;
  const Gpu gpu = rig.open(Profile::with_libraries());
  const DeviceTensor<float> none;
  const auto b = DeviceTensor<float>::zeros(gpu, {3, 4});
  const std::uint64_t before = rig.simulator().calls();
  sgemm(gpu, {.m = 0, .n = 4, .k = 3}, none, b, none);
  sgemm_batched(gpu, {.m = 2, .n = 4, .k = 3, .batch = 0}, none, none, none);
  ConvPlanner(gpu).plan({.n = 0, .c = 3, .w = 5, .k = 4}).run(gpu, none, b, none);
  CHECK_EQ(rig.simulator().calls(), before);
}

TEST_CASE("attention heads of a packed QKV buffer are one call") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    constexpr int sequences = 2, length = 5, heads = 3, depth = 8;
    const auto qkv = random_tensor(gpu, {sequences, length, 3, heads, depth}, 1);
    const auto scores = DeviceTensor<float>::zeros(gpu, {sequences, heads, length, length});
    const auto q = qkv.select(2, 0).permute({0, 2, 1, 3});
    const auto k = qkv.select(2, 1).permute({0, 2, 3, 1});
    const Matmul spec = Matmul::of(q, k, scores);
    CHECK(spec.b_transposed);
    matmul(gpu, spec, q, k, scores);

    const Floats host = qkv.download(gpu);
    const std::vector<double> all(host.begin(), host.end());
    const MatrixStrides packed{.row = 3 * heads * depth, .inner = depth};
    const Matmul by_hand{.m = length,
                         .n = length,
                         .k = depth,
                         .b_transposed = true,
                         .batch = {sequences, heads},
                         .a_strides = packed,
                         .b_strides = packed};
    const Floats actual = scores.download(gpu);
    for (const Expected& e : oracle(by_hand, {all, std::span(all).subspan(std::size_t{heads} * depth)})) {
      REQUIRE_LE(std::abs(actual[e.index] - e.value), e.tolerance);
    }
    scores.fill(gpu, 0);
    matmul(gpu, by_hand, qkv, qkv.select(2, 1), scores);
    CHECK(scores.download(gpu) == actual);
  });
}

TEST_CASE("Matmul::of broadcasts, and takes an output between the columns of a factor") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const auto both = DeviceTensor<float>::upload(gpu, Floats{1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8, 0}, {2, 2, 3});
    const auto b = DeviceTensor<float>::upload(gpu, Floats{10, 1}, {2, 1});
    const auto a = both.slice(2, 0, 2);
    const auto out = both.slice(2, 2, 3);
    matmul(gpu, Matmul::of(a, b, out), a, b, out);
    CHECK(both.download(gpu) == Floats{1, 2, 12, 3, 4, 34, 5, 6, 56, 7, 8, 78});
  });
}

TEST_CASE("rows may overlap, as the frames of a signal do") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const auto signal = DeviceTensor<float>::upload(gpu, Floats{1, 2, 3, 4});
    const auto taps = DeviceTensor<float>::upload(gpu, Floats{10, 1});
    const auto out = DeviceTensor<float>::zeros(gpu, {3});
    const MatmulPlan plan = MatmulPlanner(gpu).plan({.m = 3, .n = 1, .k = 2, .a_strides = {.row = 1}});
    plan.run(gpu, signal, taps, out);
    CHECK(out.download(gpu) == Floats{12, 23, 34});
    CHECK(mentions(plan.info(), "gathers the overlapping rows of A"));
  });
}

TEST_CASE("each operand may start one element in") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    for (const DType type : {DType::f32, DType::f16}) {
      const Matmul product{.m = 16, .n = 24, .k = 32, .beta = 1, .type = type, .bias = true};
      const Conv2d conv{.c = 8,
                        .h = 4,
                        .w = 4,
                        .k = 8,
                        .layout = Layout::nhwc,
                        .type = type,
                        .bias = true,
                        .residual = true,
                        .engine = backend.engine};
      for (const Placement& placement : {Placement{.input = 1},
                                         {.weights = 1},
                                         {.out = 1},
                                         {.bias = 1},
                                         {.residual = 1},
                                         {.out = 1, .in_place = true}}) {
        const Trial first(gpu, product, 1, placement), second(gpu, conv, 1, placement);
        first.run(gpu, MatmulPlanner(gpu).plan(product));
        second.run(gpu, ConvPlanner(gpu).plan(conv));
        CHECK_EQ(first.error(gpu), "");
        CHECK_EQ(second.error(gpu), "");
      }
    }
  });
}

TEST_CASE("a batch of more than 65535 matrices") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    if (!on_gpu() && backend.engine == Engine::builtin)
      return;  // Interpreting 70,000 blocks takes half a minute.
    const Matmul spec{.m = 2, .n = 2, .k = 2, .batch = {70'000}};
    const Trial trial(gpu, spec);
    trial.run(gpu, MatmulPlanner(gpu).plan(spec));
    CHECK_EQ(trial.error(gpu), "");
  });
}

TEST_CASE("with pinned rows, a row's bits do not depend on its batch") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    const MatmulPlanner planner(gpu);
    const std::int64_t n = on_gpu() ? 384 : 8, k = on_gpu() ? 1536 : 256;
    for (const std::int64_t most : {12, on_gpu() ? 300 : 40}) {
      for (const auto& [type, math] : {std::pair{DType::f32, Math::fp32},
                                       {DType::f32, Math::tf32},
                                       {DType::f32, Math::tf32x3},
                                       {DType::f16, Math::fp32}}) {
        if (!backend.has(gpu, type, math)) continue;
        Matmul spec{.m = most,
                    .n = n,
                    .k = k,
                    .b_transposed = true,
                    .type = type,
                    .math = math,
                    .bias = true,
                    .pinned_rows = RowRange{1, most}};
        const Trial trial(gpu, spec);
        const MatmulPlan widest = planner.plan(spec);
        INFO(to_string(widest.info()));
        trial.run(gpu, widest);
        REQUIRE_EQ(trial.error(gpu), "");
        const std::vector<std::byte> together = trial.out.download(gpu);
        for (const std::int64_t rows : {std::int64_t{1}, std::int64_t{3}, most / 2 + 1}) {
          spec.m = rows;
          const MatmulPlan plan = planner.plan(spec);
          CHECK_EQ(plan.info().config, widest.info().config);
          CHECK(mentions(plan.info(), "for " + std::to_string(most) + " rows, the top of the pinned range"));
          plan.run(gpu, trial.input.view().slice(0, (most - rows) * k, most * k), trial.weights,
                   trial.out.view().slice(0, (most - rows) * n, most * n), trial.addends());
          CHECK((trial.out.download(gpu) == together));
        }
      }
    }
  });
}

}  // namespace
}  // namespace barecuda::test
