// Products that are divided up: k between CTAs, or the whole between launches. Also the gate, and the
// addends.
#include <barecuda/ops/linear.hpp>
#include <barecuda/tuner.hpp>

#include <algorithm>
#include <cmath>

#include "math/builtin_variants.hpp"
#include "math/tuning.hpp"

namespace barecuda::test {
namespace {

TEST_CASE("every variant shares out a long k, and adds the addends once") {
  check_variants<MatmulPlanner>(Matmul{.m = at_full_size() ? 150 : 5,
                                       .n = at_full_size() ? 136 : 16,
                                       .k = at_full_size() ? 2600 : 1160,
                                       .b_transposed = true,
                                       .beta = -0.5,
                                       .bias = true,
                                       .activation = Activation::silu},
                                2);
}

TEST_CASE("every variant streams k through whole waves and straddled tiles") {
  check_variants<MatmulPlanner>(
      Matmul{.m = 2, .n = 8, .k = 440, .b_transposed = true, .batch = {1, on_gpu() ? 347 : 7}}, 2);
}

TEST_CASE("a deep split gives a row the same bits at every m of a pinned range") {
  for_each_tier([](const Gpu& gpu, const Backend& /*backend*/) {
    Matmul spec{.m = 9, .n = 8, .k = 2560, .b_transposed = true, .pinned_rows = RowRange{1, 9}};
    CHECK(std::ranges::none_of(options_on(gpu, spec),
                               [](const auto& option) { return option.config.streams; }));
    const Trial trial(gpu, spec);
    const auto first_row = [&](std::int64_t rows) {
      spec.m = rows;
      const auto out = DeviceTensor<float>::zeros(gpu, {rows, 8});
      MatmulPlanner(gpu)
          .plan(spec, "tiled 16x64 split 20")
          .run(gpu, trial.input.view().slice(0, 0, rows * spec.k), trial.weights, out);
      return out.slice(0, 0, 1).download(gpu);
    };
    CHECK((first_row(1) == first_row(9)));
  });
}

/// Runs each way of copying with so little room that the product must be cut. Gives how many were.
template <class Spec>
int check_pieces(const Gpu& gpu, const Spec& spec, int64_t most) {
  const builtin::Product product = builtin::lower(detail::resolve(spec));
  const builtin::Hardware hardware = builtin::hardware_of(gpu, product.mode);
  const Trial trial(gpu, spec);
  std::set<builtin::Staging> tried;
  for (const builtin::Option& option : builtin::options_for(product, hardware)) {
    const builtin::Config& config = option.config;
    if (config.streams || builtin::cut_into_pieces(product, config.staging, most).size() < 2 ||
        !tried.insert(config.staging).second) {
      continue;
    }
    INFO(to_string(config));
    const detail::RoutinePtr routine = builtin::make_routine(gpu, product, option, hardware, {}, most);
    for (const bool prepared : {false, true}) {
      trial.out.reset(gpu);
      routine->run(gpu, {trial.input, prepared ? routine->prepare(gpu, trial.weights) : trial.weights.view(),
                         trial.out, trial.bias, trial.residual, prepared});
      CHECK_EQ(trial.error(gpu), "");
    }
  }
  return static_cast<int>(tried.size());
}

TEST_CASE("a product whose copies are too large runs in pieces") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    Random random(5);
    int cut = 0;
    for (int i = 0; i < 8; ++i) {
      const Matmul matmul{.m = random.between(9, 40),
                          .n = random.between(9, 40),
                          .k = 2 * random.between(4, 15) + 1,
                          .a_transposed = random.one_in(2),
                          .b_transposed = random.one_in(2),
                          .beta = 1,
                          .type = DType::f16,
                          .bias = true,
                          .batch = {random.between(1, 2), random.between(1, 2)}};
      cut += check_pieces(gpu, matmul, 600);
      const bool line = random.one_in(3);
      const Conv2d conv{.n = random.between(1, 2),
                        .c = random.among({3, 8}),
                        .h = line ? 1 : random.between(5, 9),
                        .w = line ? 70 : random.between(5, 7),
                        .k = random.between(4, 20),
                        .r = line ? 1 : 3,
                        .s = 3,
                        .stride = random.between(1, 2),
                        .padding = {line ? 0 : random.between(0, 4), random.between(0, 2)},
                        .layout = random.among({Layout::nchw, Layout::nchw, Layout::nhwc}),
                        .type = DType::f16,
                        .bias = true,
                        .residual = true};
      cut += check_pieces(gpu, conv, line ? 400 : 1200) + check_pieces(gpu, conv, 600);
    }
    CHECK(cut >= 12);
  });
}

TEST_CASE("every variant gates the activated first half of its columns by the second") {
  for_each_tier([](const Gpu& gpu, const Backend& /*backend*/) {
    const std::int64_t m = at_full_size() ? 300 : 20;
    const std::int64_t n = at_full_size() ? 328 : 136;
    Matmul spec{.m = m, .n = 2 * n, .k = 72, .b_transposed = true, .type = DType::f16, .bias = true};
    const Trial both(gpu, spec);
    std::vector<Expected> expected;
    for (std::int64_t i = 0; i < m * n; ++i) {
      const auto at = static_cast<std::size_t>(i / n * 2 * n + i % n);
      const double gate = both.expected.at(at).value;
      const double value =
          gate / (1 + std::exp(-gate)) * both.expected.at(at + static_cast<std::size_t>(n)).value;
      expected.push_back({static_cast<std::size_t>(i), value, 0x1p-10 * std::abs(value) + 2e-3});
    }
    const Operand out(gpu, DType::f16, std::vector<double>(expected.size(), NAN));
    spec.n = n;
    spec.activation = Activation::silu;
    builtin::Product product = builtin::lower(detail::resolve(spec));
    product.problem.epilogue.gated = true;
    const auto check = [&](const builtin::Option& option) {
      out.reset(gpu);
      builtin::make_routine(gpu, product, option, builtin::hardware_of(gpu, product.mode), {})
          ->run(gpu, {both.input, both.weights, out, both.bias, AnyView()});
      CHECK_EQ(out.difference(gpu, expected), "");
    };
    CHECK(for_each_variant(gpu, product, check).size() >= 2);
  });
}

TEST_CASE("a gated layer of many rows is one launch") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    const auto x =
        DeviceTensor<Half>::upload(gpu, std::vector(std::size_t{128} * 64, Half(0.25F)), {128, 64});
    const auto weights =
        DeviceTensor<Half>::upload(gpu, std::vector(std::size_t{256} * 64, Half(0.125F)), {256, 64});
    const auto out = DeviceTensor<Half>::zeros(gpu, {128, 128});
    const auto before = gpu.counters().launches;
    ops::linear(gpu, x, weights, out, {.activation = Activation::relu, .gated = true});
    CHECK_EQ(gpu.counters().launches - before, 1);
    CHECK(std::ranges::all_of(out.download(gpu), [](Half value) { return float{value} == 4; }));
  });
}

// Tensor cores truncate what they add to a large accumulator. Here every input and the answer are exact.
TEST_CASE("a large C or bias does not swallow small products") {
  for_each_tier([](const Gpu& gpu, const Backend& backend) {
    const std::int64_t k = on_gpu() ? 2048 : 64;
    const auto filled = [&](std::int64_t count, float value) {
      return DeviceTensor<float>::upload(gpu, std::vector(static_cast<std::size_t>(count), value));
    };
    for (const Math math : {Math::fp32, Math::tf32, Math::tf32x3}) {
      if (!backend.has(gpu, DType::f32, math)) continue;
      const Matmul spec{.m = 8, .n = 8, .k = k, .b_transposed = true, .beta = 1, .math = math, .bias = true};
      for_each_variant(gpu, builtin::lower(detail::resolve(spec)), [&](const builtin::Option& option) {
        const auto out = filled(64, 0x1p19F);
        MatmulPlanner(gpu)
            .plan(spec, to_string(option.config))
            .run(gpu, filled(8 * k, 0x1p-7F), filled(8 * k, 1), out, {.bias = filled(8, 0x1p19F)});
        CHECK_EQ(out.download(gpu).back(), 0x1p20F + static_cast<float>(k) / 128);
      });
    }
  });
}

TEST_CASE("a record for other images, or for a tile that is gone, is a reported miss" * simulator_only()) {
  const Rig rig;
  const Gpu gpu = rig.open();
  const Matmul spec{.m = 256, .n = 256, .k = 64, .b_transposed = true, .type = DType::f16};
  for (const bool same_images : {false, true}) {
    TuningKey key = detail::tuning_key(gpu, spec);
    if (!same_images) key.dependencies.at("fp16") = "cubin " + std::string(64, '0');
    const TempDir folder;
    TuningStore::open(folder.path() / "tuning.json").save({.key = key, .choice = "tiled 128x128 resident 2"});
    const MatmulPlanner planner(gpu, TuningStore::open(folder.path() / "tuning.json"));
    const PlanInfo info = planner.plan(spec).info();
    CHECK(info.source == PlanSource::rule);
    CHECK(mentions(info, same_images ? "cannot run" : "not tuned"));
    CHECK_EQ(planner.misses().size(), 1);
  }
}

}  // namespace
}  // namespace barecuda::test
