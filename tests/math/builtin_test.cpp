// What only the built-in engine has: its kernel variants, its tiers and its modules.
#include <algorithm>
#include <cmath>

#include <limits>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "math/builtin_variants.hpp"

namespace barecuda::test {
namespace {

using detail::cat;

TEST_CASE("every variant multiplies matrices") {
  check_variants<MatmulPlanner>(Matmul{.m = at_full_size() ? 600 : 70,
                                       .n = at_full_size() ? 264 : 40,
                                       .k = at_full_size() ? 200 : 72,
                                       .b_transposed = true,
                                       .beta = 1,
                                       .bias = true,
                                       .activation = Activation::relu});
}

TEST_CASE("every variant applies an activation to all of its accumulators") {
  check_variants<MatmulPlanner>(Matmul{.m = at_full_size() ? 300 : 20,
                                       .n = at_full_size() ? 264 : 40,
                                       .k = 72,
                                       .b_transposed = true,
                                       .bias = true,
                                       .activation = Activation::gelu_erf});
}

TEST_CASE("every variant takes several tiles in turn") {
  const int tiles = on_gpu() ? 70 : 9;
  check_variants<MatmulPlanner>(
      Matmul{.m = 3, .n = 8, .k = 136, .b_transposed = true, .batch = {2, at_full_size() ? 300 : tiles}});
}

TEST_CASE("every variant takes odd and transposed matrices") {
  check_variants<MatmulPlanner>(Matmul{
      .m = 13, .n = 35, .k = 131, .a_transposed = true, .alpha = 0.5, .activation = Activation::gelu_erf});
}

TEST_CASE("every variant takes B stored k x n, with alpha and the addends") {
  check_variants<MatmulPlanner>(Matmul{.m = at_full_size() ? 300 : 20,
                                       .n = at_full_size() ? 328 : 72,
                                       .k = at_full_size() ? 200 : 104,
                                       .alpha = 0.5,
                                       .beta = 2,
                                       .bias = true,
                                       .activation = Activation::gelu_tanh},
                                2);
}

TEST_CASE("every variant takes small matrices in batches, and widens their products") {
  check_variants<MatmulPlanner>(
      Matmul{.m = 9, .n = 24, .k = 16, .beta = 1, .output_type = DType::f32, .bias = true, .batch = {1, 3}},
      2);
}

TEST_CASE("every variant convolves") {
  check_variants<ConvPlanner>(Conv2d{.n = 2,
                                     .c = 32,
                                     .h = at_full_size() ? 19 : 4,
                                     .w = 5,
                                     .k = 8,
                                     .r = 3,
                                     .s = 3,
                                     .padding = 1,
                                     .layout = Layout::nhwc,
                                     .bias = true,
                                     .residual = true});
}

TEST_CASE("every variant convolves a thin planar image") {
  check_variants<ConvPlanner>(Conv2d{.n = 2,
                                     .c = 3,
                                     .h = 9,
                                     .w = at_full_size() ? 70 : 7,
                                     .k = 8,
                                     .r = 5,
                                     .s = 5,
                                     .stride = 2,
                                     .padding = 2});
}

// Stores that back up can delay a warp's reads of a stage that it has already released.
TEST_CASE("every Hopper tile repeats its bits when the output crowds the memory system") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    const Matmul spec{
        .m = at_full_size() ? 25088 : 40, .n = at_full_size() ? 512 : 32, .k = 256, .b_transposed = true};
    Random random(1);
    std::vector<float> values(static_cast<std::size_t>(spec.m * spec.k));
    for (float& value : values) value = static_cast<float>(random.between(-8, 8));
    const auto a = DeviceTensor<float>::upload(gpu, values, {spec.m, spec.k});
    const auto out = DeviceTensor<float>::zeros(gpu, {spec.m, spec.n});
    const MatmulPlanner planner(gpu);
    const auto product = [&](const Matmul& asked, const std::string& config) {
      planner.plan(asked, config).run(gpu, a, a.slice(0, 0, spec.n), out);
      return out.download(gpu);
    };
    // Sums of small integers are exact in every mode and order.
    const std::vector<float> expected = product(spec, "tiled 64x64");
    for (const Math math : {Math::fp32, Math::tf32, Math::tf32x3}) {
      if (!backend.has(gpu, DType::f32, math)) continue;
      Matmul asked = spec;
      asked.math = math;
      for (const auto& option : options_on(gpu, asked)) {
        const builtin::Config& config = option.config;
        if (config.family != builtin::Family::hopper || config.splits * config.cluster_size() > 1 ||
            config.residents != 2)
          continue;
        INFO(cat(static_cast<int>(math), ' ', to_string(config)));
        for (int run = 0; run < (at_full_size() ? 4 : 1); ++run)
          CHECK((product(asked, to_string(config)) == expected));
      }
    }
  };
  for_each_backend(body);
}

TEST_CASE("every split adds up exactly, though its blocks finish uneven shares of the rows, or none") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    constexpr std::int64_t columns = 36;
    constexpr std::int64_t depth = std::int64_t{56} * 32;
    Random random(2);
    for (const std::int64_t rows : {3, at_full_size() ? 139 : 9}) {
      std::vector<float> values(static_cast<std::size_t>((rows + columns) * depth));
      for (float& value : values) value = static_cast<float>(random.between(-8, 8));
      const auto both = DeviceTensor<float>::upload(gpu, values, {rows + columns, depth});
      Matmul spec{.m = rows, .n = columns, .k = depth, .b_transposed = true};
      const MatmulPlanner planner(gpu);
      const auto product = [&](const std::string& config) {
        const auto out = DeviceTensor<float>::zeros(gpu, {rows, columns});
        planner.plan(spec, config).run(gpu, both.slice(0, 0, rows), both.slice(0, rows, rows + columns), out);
        return out.download(gpu);
      };
      const std::vector<float> expected = product("tiled 64x64");
      std::set<std::tuple<builtin::Family, Math, int, int>> covered;
      for (const Math math : {Math::fp32, Math::tf32, Math::tf32x3}) {
        if (!backend.has(gpu, DType::f32, math)) continue;
        spec.math = math;
        for (const auto& option : options_on(gpu, spec)) {
          const builtin::Config& config = option.config;
          const int tile = at_full_size() ? config.rows * config.columns : 0;
          if (config.splits == 1 || !covered.emplace(config.family, math, config.splits, tile).second)
            continue;
          INFO(cat(rows, " rows, ", static_cast<int>(math), ' ', to_string(config)));
          CHECK((product(to_string(config)) == expected));
        }
      }
      CHECK(covered.size() >= 7);
    }
  };
  for_each_backend(body);
}

TEST_CASE("tf32x3 keeps the bits that tf32 rounds away") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (!backend.has(gpu, DType::f32, Math::tf32x3)) return;
    constexpr int side = 64;
    std::vector<float> identity(std::size_t{side} * side);
    for (std::size_t i = 0; i < identity.size(); i += side + 1) identity[i] = 1;
    const std::vector<float> values(identity.size(), 1 + 0x1p-11F + 0x1p-20F);
    const auto a = DeviceTensor<float>::upload(gpu, values);
    const auto b = DeviceTensor<float>::upload(gpu, identity);
    const auto out = DeviceTensor<float>::zeros(gpu, {values.size()});
    const auto product = [&](Math math, const AnyView& left, const AnyView& right) {
      sgemm(gpu, {.m = side, .n = side, .k = side, .b_transposed = true, .math = math}, left, right, out);
      return out.download(gpu);
    };
    const std::vector<float> rounded(values.size(), 1 + 0x1p-10F);
    CHECK((product(Math::tf32x3, a, b) == values));
    CHECK((product(Math::tf32x3, b, a) == values));
    CHECK((product(Math::tf32, a, b) == rounded));
    CHECK((product(Math::tf32, b, a) == rounded));
  };
  for_each_backend(body, true);
}

TEST_CASE("in tf32x3 an infinity spoils its own row and no other, and the largest float survives") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (!backend.has(gpu, DType::f32, Math::tf32x3)) return;
    constexpr std::size_t side = 64;
    std::vector<float> a(side * side);
    a[0] = INFINITY;
    a[side] = std::numeric_limits<float>::max();
    const auto halves = DeviceTensor<float>::upload(gpu, std::vector<float>(a.size(), 0.5F));
    const auto out = DeviceTensor<float>::zeros(gpu, {a.size()});
    sgemm(gpu, {.m = side, .n = side, .k = side, .b_transposed = true, .math = Math::tf32x3},
          DeviceTensor<float>::upload(gpu, a), halves, out);
    const std::vector<float> result = out.download(gpu);
    CHECK_FALSE(std::isfinite(result[0]));
    CHECK_EQ(result[side] / a[side], doctest::Approx(0.5).epsilon(1e-6));
    CHECK_EQ(result[2 * side], 0);
  };
  for_each_backend(body, true);
}

TEST_CASE("a mode that the GPU lacks is refused, naming what it needs" * simulator_only()) {
  const Rig rig({.devices = {{.name = "T4", .capability = {7, 5}}}});
  const MatmulPlanner planner(rig.open());
  CHECK_REFUSED(planner.plan({.m = 8, .n = 8, .k = 8, .math = Math::tf32x3}), unsupported, "tf32x3 needs",
                "sm80", "T4", "use fp32 or fp16");
  CHECK_REFUSED(planner.plan({.m = 8, .n = 8, .k = 8, .type = DType::bf16}), unsupported, "bf16 needs");
  CHECK_EQ(planner.plan({.m = 8, .n = 8, .k = 8, .type = DType::f16}).info().engine, Engine::builtin);
}

TEST_CASE("a configuration that does not fit is refused" * simulator_only()) {
  const Rig rig;
  const MatmulPlanner planner(rig.open());
  const Matmul spec{.m = 64, .n = 64, .k = 64};
  for (const char* config : {"", "tiled 64x63", "tiled 64x64 split 8", "hopper 64x64", "gemv 1x16"}) {
    CHECK_REFUSED(planner.plan(spec, config), unsupported, "cannot run", "candidates");
  }
}

TEST_CASE("every generation of GPU runs a product, and loads only the module that holds it" *
          simulator_only()) {
  for (const ComputeCapability capability :
       {ComputeCapability{7, 5}, {8, 0}, {8, 6}, {8, 9}, {9, 0}, {10, 0}, {12, 0}, {14, 0}}) {
    const Rig rig({.devices = {{.capability = capability}}});
    const Gpu gpu = rig.open();
    const Matmul spec{.m = 40, .n = 40, .k = 64, .b_transposed = true, .type = DType::f16};
    const Trial trial(gpu, spec);
    const std::uint64_t before = rig.simulator().calls("cuModuleLoadDataEx");
    trial.run(gpu, MatmulPlanner(gpu).plan(spec));
    CHECK_EQ(rig.simulator().calls("cuModuleLoadDataEx") - before, 1);
    CHECK_EQ(trial.error(gpu), "");
  }
}

}  // namespace
}  // namespace barecuda::test
