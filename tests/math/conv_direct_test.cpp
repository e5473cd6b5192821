// The direct convolution kernels, in tilings drawn at random.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text.hpp"
#include "math/builtin/conv/rule.hpp"
#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

conv::DeviceLimits limits_of(const Gpu& gpu) {
  return {gpu.info().sm_count, static_cast<std::int64_t>(gpu.info().shared_bytes_per_block),
          static_cast<std::int64_t>(gpu.info().shared_bytes_per_sm)};
}

/// Half of the layers take the kernels' vector paths throughout.
Conv2d draw_layer(Random& random, conv::Core core, std::int64_t side) {
  const bool aligned = random.one_in(2);
  const auto channels = [&] { return aligned ? 8 * random.between(1, 3) : random.between(1, 11); };
  Conv2d spec{.n = random.between(1, 3), .r = random.between(1, 3), .s = random.among({1, 2, 3, 3, 5})};
  std::int64_t groups = random.among({1, 1, 1, 2, 6});
  std::int64_t group_channels = groups == 6 ? random.among({1, 2, 4}) : channels();
  std::int64_t group_filters = groups == 6 ? 4 : channels();
  if (core == conv::Core::depthwise) {
    groups = channels();
    group_channels = group_filters = 1;
    if (random.one_in(3)) spec.s = random.between(4, 17);
  }
  spec.groups = groups;
  spec.c = groups * group_channels;
  spec.k = groups * group_filters;
  const auto draw_axis = [&](Extent taps, Extent& stride, Extent& dilation, Extent& padding) {
    (random.one_in(3) ? dilation : stride) = random.among({1, 1, 2, 3});
    padding = random.between(0, taps.value());
    return std::max<std::int64_t>(1, (taps - 1) * dilation + 1 - 2 * padding) + random.between(0, side);
  };
  spec.h = draw_axis(spec.r, spec.stride.h, spec.dilation.h, spec.padding.h);
  spec.w = draw_axis(spec.s, spec.stride.w, spec.dilation.w, spec.padding.w);
  spec.layout = aligned || random.one_in(2) ? Layout::nhwc : Layout::nchw;
  if (!aligned) spec.filter_layout = random.among({Layout::nchw, Layout::nhwc});
  spec.residual = random.one_in(2);
  return spec;
}

conv::Tiling draw_tiling(Random& random, const conv::Entry& entry) {
  return {.entry = entry,
          .slots = random.between(1, entry.core == conv::Core::mma ? 3 : 6),
          .rows = random.between(1, entry.core == conv::Core::mma ? 2 : 12),
          .slices = random.between(1, 3),
          .stages = random.between(1, conv::max_stages),
          .folded = random.one_in(3)};
}

void check_tiling(const Gpu& gpu, const Conv2d& spec, const std::string& config, std::uint64_t seed,
                  const Placement& placement = {}) {
  INFO(detail::cat(detail::resolve(spec), ' ', spec.type, " as ", config));
  const Trial trial(gpu, spec, seed, placement);
  const ConvPlan plan = ConvPlanner(gpu).plan(spec, config);
  trial.run(gpu, plan);
  CHECK_EQ(trial.error(gpu), "");
  if (!on_gpu()) return;
  const std::vector<std::byte> first = trial.out.download(gpu);
  trial.out.reset(gpu);
  trial.run(gpu, plan);
  CHECK((trial.out.download(gpu) == first));
}

TEST_CASE("direct: every entry agrees with FP64, on every tier") {
  Random random(18);
  // The race checker sets SMALL_SHAPES.
  const int trials = on_gpu() && std::getenv("SMALL_SHAPES") == nullptr ? 40 : 8;
  const auto body = [&](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    for (const conv::Entry& entry : conv::entries) {
      for (int done = 0; done < trials;) {
        Conv2d spec = draw_layer(random, entry.core, 9);
        draw_arithmetic(spec, random, gpu, backend);
        const conv::Tiling tiling = draw_tiling(random, entry);
        if (!lay_out(detail::resolve(spec), tiling, limits_of(gpu))) continue;
        const Placement placement{.in_place = spec.residual && random.one_in(2)};
        check_tiling(gpu, spec, to_string(tiling), static_cast<std::uint64_t>(++done), placement);
      }
    }
  };
  for_each_backend(body, true);
}

TEST_CASE("direct: a block takes several tiles and slices in turn, at each depth of the pipeline") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    const std::int64_t images = 17 * std::int64_t{gpu.info().sm_count};
    Conv2d spec{.n = images,
                .c = 16,
                .w = 3,
                .k = 8,
                .s = 2,
                .layout = Layout::nhwc,
                .type = DType::f16,
                .bias = true};
    for (const int stages : {1, 2})
      check_tiling(gpu, spec, detail::cat("direct mma_8x2 slots 1 rows 1 slices 2 stages ", stages), 1);
  };
  for (const Tier tier : {Tier::sm90a, Tier::sm75}) {
    const Rig rig({.devices = {{.capability = {9, 0}, .sm_count = 2}}});
    const Backend backend{Engine::builtin, tier};
    body(backend.open(rig), backend);
  }
}

TEST_CASE("direct: an infinity stays in its own group and its own windows") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    // Small groups share a bundle, one group has an odd number of chunks, and a thin image is folded.
    for (const auto& [channels, groups] : {std::pair{16, 4}, {8, 4}, {8, 8}, {8, 1}, {3, 1}}) {
      for (const DType type : {DType::f16, DType::f32}) {
        constexpr int width = 9;
        constexpr int spoilt = 4;
        const Conv2d spec{.c = channels,
                          .w = width,
                          .k = 8,
                          .s = 3,
                          .padding = {0, 1},
                          .groups = groups,
                          .layout = Layout::nhwc,
                          .type = type,
                          .output_type = DType::f32};
        std::vector<double> image(static_cast<std::size_t>(width * channels), 1);
        image[spoilt * static_cast<std::size_t>(channels)] = INFINITY;
        const Operand input(gpu, type, image);
        const Operand filter(gpu, type,
                             std::vector<double>(static_cast<std::size_t>(8 * 3 * channels / groups), 1));
        const auto out = DeviceTensor<float>::zeros(gpu, {width * 8});
        const std::string config = to_string(conv::tilings_for(detail::resolve(spec), limits_of(gpu)).at(0));
        ConvPlanner(gpu).plan(spec, config).run(gpu, input, filter, out);

        std::vector<float> expected;
        for (int index = 0; index < width * 8; ++index) {
          const int x = index / 8;
          const int terms = (x == 0 || x == width - 1 ? 2 : 3) * channels / groups;
          expected.push_back(std::abs(x - spoilt) <= 1 && index % 8 < 8 / groups ? INFINITY
                                                                                 : static_cast<float>(terms));
        }
        CHECK_MESSAGE((out.download(gpu) == expected), config);
      }
    }
  };
  for_each_backend(body, true);
}

TEST_CASE("direct: a text that is no tiling, or does not fit, is refused" * simulator_only()) {
  const Rig rig;
  const ConvPlanner planner(rig.open());
  const Conv2d spec{.c = 8, .h = 8, .w = 8, .k = 8, .r = 3, .s = 3};
  const std::string good = "direct fma_4x4 slots 2 rows 16 slices 1 stages 1";
  CHECK_EQ(planner.plan(spec, good).info().config, good);
  for (const std::string& config :
       std::initializer_list<std::string>{"direct", good + " ", good + "0", good + "99999999999999999999",
                                          "direct fma_4x4 slots 0 rows 16 slices 1 stages 1",
                                          "direct fma_4x4 slots -2 rows -16 slices 1 stages 1",
                                          "direct fma_4x4 slots 2 rows 999 slices 1 stages 1",
                                          "direct fma_4x4 slots 2 rows 16 slices 3 stages 1",
                                          "direct mma_8x2 slots 1 rows 1 slices 1 stages 1",
                                          "direct depthwise_4x4 slots 2 rows 16 slices 1 stages 1"}) {
    CHECK_REFUSED(planner.plan(spec, config), unsupported, "cannot run", "candidates");
  }
}

TEST_CASE("direct: the rule takes the layers that a product serves badly, and tiles them for any GPU") {
  const auto layer = [](int c, int k, int groups, int side, DType type) {
    return detail::resolve(Conv2d{.n = 8,
                                  .c = c,
                                  .h = side,
                                  .w = side,
                                  .k = k,
                                  .r = 3,
                                  .s = 3,
                                  .padding = 1,
                                  .groups = groups,
                                  .layout = Layout::nhwc,
                                  .type = type});
  };
  // A T4, an RTX 4090 and an H100.
  for (const conv::DeviceLimits device : {conv::DeviceLimits{40, 64 << 10, 64 << 10, false},
                                          {128, 99 << 10, 100 << 10},
                                          {132, 227 << 10, 228 << 10, true, true}}) {
    for (const DType type : {DType::f16, DType::f32}) {
      for (const auto& problem :
           {layer(160, 160, 160, 75, type), layer(256, 256, 32, 40, type), layer(3, 48, 1, 300, type),
            layer(96, 2, 1, 200, type), layer(16, 16, 1, 200, type)}) {
        INFO(detail::cat(problem, ' ', type, " on ", device.sm_count, " SMs"));
        CHECK_FALSE(reason_for_direct(problem, device).empty());
        const conv::Tiling tiling = tilings_for(problem, device).at(0);
        const conv::DirectLaunch launch = lay_out(problem, tiling, device).value_or(conv::DirectLaunch{});
        CHECK_GE(launch.blocks * 10, device.sm_count * 9);
        CHECK_GE(launch.blocks_per_sm * launch.threads, 128);
        CHECK((device.copies_asynchronously || tiling.stages == 1));
      }
      CHECK(reason_for_direct(layer(128, 128, 1, 56, type), device).empty());
      CHECK(reason_for_direct(layer(512, 512, 8, 56, type), device).empty());
    }
  }
}

TEST_CASE("tf32 rounds a thin image as it rounds any other") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    const Conv2d spec{.c = 3, .h = 8, .w = 8, .k = 16, .r = 7, .s = 7, .math = Math::tf32};
    if (!backend.has(gpu, spec.type, spec.math)) return;
    const auto filled = [&](std::size_t count, float value) {
      return DeviceTensor<float>::upload(gpu, std::vector(count, value));
    };
    const auto out = filled(std::size_t{16} * 2 * 2, 0);
    ConvPlanner(gpu).plan(spec).run(gpu, filled(std::size_t{3} * 64, 1 + 0x1p-15F),
                                    filled(std::size_t{16} * 147, 1), out);
    CHECK_EQ(out.download(gpu).back(), 147);
  };
  for_each_backend(body);
}

TEST_CASE("a line with a large dilation agrees with FP64, whether or not that divides its length") {
  const auto body = [](const Gpu& gpu, const Backend& backend) {
    if (backend.engine != Engine::builtin) return;
    for (const auto& [width, layout] :
         {std::pair{256, Layout::nhwc}, {256, Layout::nchw}, {263, Layout::nhwc}}) {
      const Conv2d spec{.n = 2,
                        .c = 40,
                        .w = width,
                        .k = 40,
                        .s = 3,
                        .padding = {0, 128},
                        .dilation = {1, 128},
                        .layout = layout,
                        .type = DType::f16,
                        .bias = true};
      check_tiling(gpu, spec, ConvPlanner(gpu).plan(spec).info().config, 1);
    }
  };
  for_each_backend(body);
}

}  // namespace
}  // namespace barecuda::test
