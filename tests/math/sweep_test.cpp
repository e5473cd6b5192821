// Seeded random problems against the FP64 oracle, on every engine and tier.
#include <cstdlib>

#include "base/text.hpp"
#include "math/fixture.hpp"
#include "math/problem.hpp"

namespace barecuda::test {
namespace {

/// Mostly multiples of 8, which take the vector paths, or mostly anything.
struct Sizer {
  Random& random;
  bool round;
  std::int64_t operator()(std::int64_t most) const {
    const std::int64_t size = random.between(1, random.one_in(3) ? most : most / 4 + 1);
    return round && !random.one_in(8) ? (size + 7) / 8 * 8 : size;
  }
};

MatrixStrides random_strides(Random& random, Batch batch, std::int64_t rows, std::int64_t columns,
                             bool factor) {
  MatrixStrides strides;
  const std::int64_t gap = random.among({1, 3, 8, 8, 16});
  if (random.one_in(2)) return strides;
  if (random.one_in(4)) {  // Heads side by side within each row.
    strides.inner = columns;
    strides.row = columns * batch.inner + gap;
    return strides;
  }
  if (random.one_in(2)) strides.row = factor && random.one_in(8) ? random.between(0, columns) : columns + gap;
  const std::int64_t matrix = rows * std::max<std::int64_t>(strides.row.value_or(0), columns);
  if (random.one_in(2)) strides.inner = factor && random.one_in(2) ? 0 : matrix + gap;
  if (random.one_in(2)) strides.outer = factor && random.one_in(2) ? 0 : (matrix + gap) * batch.inner + gap;
  return strides;
}

Matmul random_matmul(Random& random) {
  const Sizer size{random, !random.one_in(3)};
  const std::int64_t most = on_gpu() ? 300 : 32;
  Matmul spec{.m = size(most),
              .n = size(most),
              .k = size(most * 2),
              .a_transposed = random.one_in(4),
              .b_transposed = random.one_in(2)};
  if (random.one_in(5)) {
    spec.m = random.between(1, 16);
    spec.k = size(most * 16);
  } else if (random.one_in(2)) {
    spec.batch = {random.between(1, 3), random.between(1, 3)};
  }
  if (random.one_in(40)) spec.k = 0;
  spec.alpha = random.among({1.0F, 1.0F, -0.25F});
  spec.beta = random.among({0.0F, 0.0F, 1.0F, -0.5F});
  spec.a_strides = random_strides(random, spec.batch, spec.a_transposed ? spec.k : spec.m,
                                  spec.a_transposed ? spec.m : spec.k, true);
  spec.b_strides = random_strides(random, spec.batch, spec.b_transposed ? spec.n : spec.k,
                                  spec.b_transposed ? spec.k : spec.n, true);
  spec.out_strides = random_strides(random, spec.batch, spec.m, spec.n, false);
  return spec;
}

Conv2d random_conv(Random& random) {
  const Sizer size{random, !random.one_in(3)};
  const std::int64_t channels = on_gpu() ? 96 : 8;
  const std::int64_t pixels = on_gpu() ? 20 : 6;
  Conv2d spec{.n = random.between(1, 3), .c = size(channels), .k = size(channels)};
  if (random.one_in(8)) spec.c = random.among({1, 3});
  if (random.one_in(3)) {
    const bool depthwise = random.one_in(2);
    spec.groups = depthwise ? size(channels / 2) : random.between(2, 3);
    spec.c = spec.groups * (depthwise ? 1 : size(channels / 3));
    spec.k = spec.groups * (depthwise ? random.among({1, 1, 2}) : size(channels / 3));
  }
  spec.s = random.among({1, 1, 2, 3, 3, 3, 5, 7});
  spec.r = random.one_in(3) ? random.between(1, 3) : spec.s.value();
  if (random.one_in(3)) spec.stride = {random.between(1, 2), random.between(1, 3)};
  if (random.one_in(5)) spec.dilation = {random.between(1, 2), random.between(1, 3)};
  spec.padding = random.one_in(2) ? Spatial{spec.r / 2, spec.s / 2}
                                  : Spatial{random.between(0, 2), random.between(0, 3)};
  const auto extent = [&](std::int64_t window, std::int64_t padding) {
    return std::max<std::int64_t>(window - 2 * padding, 1) + random.between(0, pixels);
  };
  spec.h = extent((spec.r - 1) * spec.dilation.h + 1, spec.padding.h);
  spec.w = extent((spec.s - 1) * spec.dilation.w + 1, spec.padding.w);
  if (random.one_in(6)) {
    spec.h = spec.r = 1;
    spec.padding.h = 0;
    spec.w = spec.w * 9;
  }
  spec.layout = random.among({Layout::nchw, Layout::nhwc});
  if (random.one_in(2)) spec.filter_layout = random.among({Layout::nchw, Layout::nhwc});
  spec.residual = random.one_in(2);
  return spec;
}

/// Some plans are a tuner's candidate rather than the rule's, and half take prepared weights.
template <class Planner, class Spec>
void check_spec(const Gpu& gpu, const Planner& planner, const Spec& spec, Random& random,
                std::uint64_t seed) {
  const Trial trial(gpu, spec, seed, Placement::random(random));
  auto plan = planner.plan(spec);
  if (random.one_in(4)) {
    const std::vector<std::string> configs = planner.candidates(spec);
    REQUIRE_EQ(configs.at(0), plan.info().config);
    plan = planner.plan(spec, configs[static_cast<std::size_t>(random.between(0, std::ssize(configs) - 1))]);
  }
  INFO(to_string(plan.info()));
  trial.run(gpu, plan);
  const std::string error = trial.error(gpu);
  CHECK_EQ(error, "");
  if (!error.empty()) return;

  const std::vector<std::byte> first = trial.out.download(gpu);
  trial.out.reset(gpu);
  if (random.one_in(2)) {
    plan.run(gpu, trial.input, plan.prepare(gpu, trial.weights), trial.out, trial.addends());
    CHECK_EQ(trial.error(gpu), "");
  } else {
    trial.run(gpu, plan);
    CHECK_MESSAGE((trial.out.download(gpu) == first), "a second run gave other bits");
  }
}

/// SWEEP_LENGTH asks for a longer search, or a shorter one under a sanitizer.
std::uint64_t sweep_length() {
  const char* asked = std::getenv("SWEEP_LENGTH");
  if (asked != nullptr) return std::stoull(asked);
  return on_gpu() ? 300 : 150;
}

template <class Planner, class Draw>
void sweep(const Draw& draw) {
  const auto body = [&](const Gpu& gpu, const Backend& backend) {
    const Planner planner(gpu);
    const std::uint64_t first =
        backend.tier_limit ? 1000U * static_cast<unsigned>(backend.tier_limit->target.sm) : 0;
    const std::uint64_t count = sweep_length() / (backend.tier_limit ? 2 : 1);
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
      Random random(seed);
      auto spec = draw(random);
      draw_arithmetic(spec, random, gpu, backend);
      const auto problem = detail::resolve(spec);
      std::string text = detail::cat("seed ", seed, ": ", detail::precision_name(problem.arithmetic), ' ');
      if constexpr (requires { problem.m; }) text += detail::cat(problem.m, 'x');
      INFO((text + to_string(problem)));
      CHECK_NOTHROW(check_spec(gpu, planner, spec, random, seed));
    }
  };
  for_each_backend(body, true);
}

TEST_CASE("random products agree with FP64") { sweep<MatmulPlanner>(random_matmul); }
TEST_CASE("random convolutions agree with FP64") { sweep<ConvPlanner>(random_conv); }

}  // namespace
}  // namespace barecuda::test
