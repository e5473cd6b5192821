#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

std::vector<std::string> slip_log;

struct Slips {
  Slips() { slip_log.clear(); }
  Slips(const Slips&) = delete;
  Slips& operator=(const Slips&) = delete;
  ~Slips() { set_log_hook(outer); }

  [[nodiscard]] DeviceTensor<float> ones(const Shape& shape) const {
    return DeviceTensor<float>::upload(gpu, std::vector(shape.size(), 1.0F), shape);
  }
  /// Whether exactly one message has come since the last call, and it begins like this.
  static bool logged_once(std::string_view start) {
    const auto messages = std::exchange(slip_log, {});
    return messages.size() == 1 && messages[0].starts_with(start);
  }

  LogHook outer = set_log_hook([](std::string_view message) noexcept { slip_log.emplace_back(message); });
  Rig rig;
  Gpu gpu = rig.open();
};

TEST_CASE_FIXTURE(Slips, "a residual that beta leaves unread is logged once") {
  const Matmul spec{.m = 2, .n = 3, .k = 4};
  const auto out = ones({2, 3});
  matmul(gpu, spec, ones({2, 4}), ones({4, 3}), out, {.residual = out});
  CHECK(slip_log.empty());
  for (int i = 0; i < 2; ++i) matmul(gpu, spec, ones({2, 4}), ones({4, 3}), out, {.residual = ones({2, 3})});
  CHECK(logged_once("a residual was passed but is not added"));
  CHECK_EQ(out.download(gpu)[0], 4);
}

TEST_CASE_FIXTURE(Slips,
                  "a matrix whose shape is the spec's transposed is logged once, and still read flat") {
  const MatmulPlan plan = MatmulPlanner(gpu).plan({.m = 2, .n = 3, .k = 4, .b_transposed = true});
  const auto out = ones({2, 3});
  for (const Shape& shape : {Shape{3, 4}, Shape{12}, Shape{1, 3, 1, 4}, Shape{2, 6}})
    plan.run(gpu, ones({2, 4}), ones(shape), out);
  sgemm(gpu, {.m = 1, .n = 3, .k = 4}, ones({4, 1}), ones({4, 3}),
        ones({3, 1}));  // Vectors are the same either way.
  CHECK(slip_log.empty());

  (void)plan.prepare(gpu, ones({4, 3}));
  plan.run(gpu, ones({2, 4}), ones({4, 3}), out);
  CHECK(logged_once("B has shape [4, 3] but is read as the spec's [3, 4]"));
  plan.run(gpu, ones({4, 2}), ones({3, 4}), out);
  CHECK(logged_once("A has shape [4, 2]"));
  CHECK_EQ(out.download(gpu)[0], 4);
}

TEST_CASE_FIXTURE(Slips, "a filter or an image in the other layout is logged once") {
  const Conv2d spec{.c = 2, .h = 5, .w = 6, .k = 4, .r = 3, .s = 3, .layout = Layout::nhwc};
  const ConvPlan plan = ConvPlanner(gpu).plan(spec);
  const auto out = ones(spec.output_shape());
  plan.run(gpu, ones(spec.input_shape()), ones(spec.filter_shape()), out);
  CHECK(slip_log.empty());
  for (int i = 0; i < 2; ++i) plan.run(gpu, ones(spec.input_shape()), ones({4, 2, 3, 3}), out);
  CHECK(logged_once("the filter has shape [4, 2, 3, 3]"));
  plan.run(gpu, ones({1, 2, 5, 6}), ones(spec.filter_shape()), out);
  CHECK(logged_once("the input has shape [1, 2, 5, 6]"));
}

}  // namespace
}  // namespace barecuda::test
