#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

TEST_CASE("a convolution's shapes are in memory order") {
  Conv2d spec{
      .n = 2, .c = 6, .h = 9, .w = 11, .k = 4, .r = 3, .s = 2, .stride = 2, .padding = {1, 0}, .groups = 2};
  CHECK(spec.filter_shape() == Shape{4, 3, 3, 2});
  CHECK(spec.output_shape() == Shape{2, 4, 5, 5});
  spec.layout = Layout::nhwc;
  spec.dilation = {1, 4};
  CHECK(spec.input_shape() == Shape{2, 9, 11, 6});
  CHECK(spec.filter_shape() == Shape{4, 3, 2, 3});
  CHECK(spec.output_shape() == Shape{2, 5, 4, 4});
}

TEST_CASE("a convolution is a cross-correlation with zero padding") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const auto signal = DeviceTensor<float>::upload(gpu, std::vector<float>{1, 2, 3});
    const auto taps = DeviceTensor<float>::upload(gpu, std::vector<float>{10, 1});
    const auto out = DeviceTensor<float>::zeros(gpu, {4});
    ConvPlanner(gpu).plan({.c = 1, .w = 3, .k = 1, .s = 2, .padding = {0, 1}}).run(gpu, signal, taps, out);
    CHECK(out.download(gpu) == std::vector<float>{1, 12, 23, 30});
  });
}

TEST_CASE("any mix of bias, residual and activation works with no dummy buffer") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    for (const Activation activation : {Activation::none, Activation::relu, Activation::gelu_erf}) {
      for (unsigned mix = 0; mix < 12; ++mix) {
        const bool half = mix % 2 != 0;
        const Conv2d spec{.c = 8,
                          .h = 5,
                          .w = 5,
                          .k = 8,
                          .r = 3,
                          .s = 3,
                          .padding = 1,
                          .layout = half ? Layout::nhwc : Layout::nchw,
                          .type = half ? DType::f16 : DType::f32,
                          .bias = (mix & 2U) != 0,
                          .residual = mix >= 4,
                          .activation = activation,
                          .engine = backend.engine};
        const Trial trial(gpu, spec, mix, {.in_place = mix >= 8});
        const ConvPlan plan = ConvPlanner(gpu).plan(spec);
        INFO(to_string(plan.info()));
        trial.run(gpu, plan);
        CHECK_EQ(trial.error(gpu), "");
      }
    }
  });
}

TEST_CASE("a 1-D convolution over 176000 samples") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    for (const DType type : {DType::f32, DType::f16}) {
      const Conv2d spec{.c = 1,
                        .w = 176'000,
                        .k = on_gpu() ? 8 : 1,
                        .s = on_gpu() ? 25 : 2,
                        .type = type,
                        .bias = true,
                        .engine = backend.engine};
      const Trial trial(gpu, spec);
      trial.run(gpu, ConvPlanner(gpu).plan(spec));
      CHECK_EQ(trial.error(gpu), "");
    }
  });
}

TEST_CASE("no input channels leave the bias") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const Conv2d spec{.n = 2, .c = 0, .h = 2, .w = 3, .k = 5, .bias = true};
    const Trial trial(gpu, spec);
    trial.run(gpu, ConvPlanner(gpu).plan(spec));
    CHECK_EQ(trial.error(gpu), "");
  });
}

TEST_CASE("a prepared filter serves other input sizes, and is not copied again") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    const ConvPlanner planner(gpu);
    Conv2d spec{.c = 8,
                .h = 6,
                .w = 6,
                .k = 16,
                .r = 3,
                .s = 3,
                .layout = Layout::nhwc,
                .filter_layout = Layout::nchw,
                .engine = backend.engine};
    const Trial trial(gpu, spec);
    const ConvPlan plan = planner.plan(spec);
    const PreparedWeights filter = plan.prepare(gpu, trial.weights);
    const Counters before = gpu.counters();
    plan.run(gpu, trial.input, filter, trial.out);
    CHECK(gpu.counters().device_copies == before.device_copies);
    CHECK_EQ(trial.error(gpu), "");

    spec.w = 7;
    CHECK(planner.plan(spec).accepts(filter));
    spec.w = 6;
    spec.k = 8;
    const Trial other(gpu, spec);
    CHECK_REFUSED(planner.plan(spec).run(gpu, other.input, filter, other.out), invalid_argument,
                  "the filter was prepared by a plan with other sizes");
  });
}

}  // namespace
}  // namespace barecuda::test
