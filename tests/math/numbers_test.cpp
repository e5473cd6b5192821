#include <cmath>
#include <cstdlib>
#include <iostream>

#include "base/sha256.hpp"
#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

const std::string exact_case = "fp32 keeps the last bit";
const std::string digest_case = "results are the same on any stream and with little free memory";

TEST_CASE("fp32 keeps the last bit") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    const std::size_t n = on_gpu() ? 256 : 16;
    const std::vector<float> nearly_one(n * n, 1 + 0x1p-20F);
    std::vector<float> identity(n * n);
    for (std::size_t i = 0; i < n; ++i) identity[i * n + i] = 1;
    const auto x = DeviceTensor<float>::upload(gpu, nearly_one),
               eye = DeviceTensor<float>::upload(gpu, identity);
    const auto y = DeviceTensor<float>::zeros(gpu, {n * n}), zeros = DeviceTensor<float>::zeros(gpu, {n});
    sgemm(gpu, {.m = n, .n = n, .k = n}, x, eye, y);
    CHECK((y.download(gpu) == nearly_one));
    const ConvPlanner planner(gpu);
    for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
      for (const bool bias : {false, true}) {
        const ConvPlan plan =
            planner.plan({.c = n, .h = n / 16, .w = 16, .k = n, .layout = layout, .bias = bias});
        INFO(to_string(plan.info()));
        y.fill(gpu, 0);
        plan.run(gpu, x, eye, y, {.bias = bias ? zeros.any() : AnyView()});
        CHECK((y.download(gpu) == nearly_one));
      }
    }

    const char* setting = std::getenv("NVIDIA_TF32_OVERRIDE");
    const bool overridden = backend.engine == Engine::vendor && setting != nullptr && setting[0] == '0';
    const MatmulPlan product = MatmulPlanner(gpu).plan({.m = n, .n = n, .k = n, .math = Math::tf32});
    product.run(gpu, x, eye, y);
    if (backend.engine == Engine::vendor) CHECK_EQ(y.download(gpu) == nearly_one, overridden);
    CHECK_EQ(mentions(product.info(), "overridden"), overridden);
    CHECK_EQ(mentions(planner.plan({.c = n, .w = n, .k = n, .math = Math::tf32}).info(), "overridden"),
             overridden);
  });
}

TEST_CASE("NVIDIA_TF32_OVERRIDE does not reach fp32") {
  for (const char* setting : {"NVIDIA_TF32_OVERRIDE=0", "NVIDIA_TF32_OVERRIDE=1"}) {
    const Outcome child = run_case({setting}, exact_case);
    CHECK_MESSAGE((child.status == 0 && child.says(" 1 passed")), child.output);
  }
}

TEST_CASE("partial sums beyond FP16's range cancel") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    constexpr std::size_t m = 16, n = 64, k = 8192;
    const auto a = DeviceTensor<Half>::uninitialized(gpu, {m, k}),
               b = DeviceTensor<Half>::uninitialized(gpu, {n, k});
    const auto out = DeviceTensor<Half>::uninitialized(gpu, {m, n});
    a.fill(gpu, Half(8));
    b.fill(gpu, Half(4));
    b.slice(1, k / 2, k).fill(gpu, Half(-4));
    const Matmul spec{.m = m, .n = n, .k = k, .b_transposed = true, .type = DType::f16};
    const MatmulPlanner planner(gpu);
    std::vector<std::string> configs = planner.candidates(spec);
    if (!on_gpu()) configs.resize(1);
    for (const std::string& config : configs) {
      out.fill(gpu, Half(NAN));
      planner.plan(spec, config).run(gpu, a, b, out);
      CHECK_MESSAGE((out.download(gpu) == std::vector(m * n, Half(0))), config);
    }
  });
}

TEST_CASE("the built-in ReLU passes NaN") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    const auto nan = DeviceTensor<float>::upload(gpu, std::vector<float>{NAN}),
               out = DeviceTensor<float>::zeros(gpu, {1});
    matmul(gpu, {.m = 1, .n = 1, .k = 0, .bias = true, .activation = Activation::relu}, {}, {}, out,
           {.bias = nan});
    CHECK(std::isnan(out.download(gpu)[0]));
    if (backend.engine == Engine::vendor) return;
    out.fill(gpu, 0);
    matmul(gpu, {.m = 1, .n = 1, .k = 1, .activation = Activation::relu}, nan, nan, out);
    CHECK(std::isnan(out.download(gpu)[0]));
    out.fill(gpu, 0);
    ConvPlanner(gpu).plan({.c = 1, .w = 1, .k = 1, .activation = Activation::relu}).run(gpu, nan, nan, out);
    CHECK(std::isnan(out.download(gpu)[0]));
  });
}

std::string digest_of_results(const Stream& stream) {
  const std::int64_t scale = on_gpu() ? 16 : 1;
  std::string bytes;
  const auto add = [&](const auto& planner, const auto& spec) {
    const Trial trial(stream, spec);
    trial.run(stream, planner.plan(spec));
    for (const std::byte byte : trial.out.download(stream)) bytes += static_cast<char>(byte);
  };
  for (const DType type : {DType::f32, DType::f16}) {
    add(MatmulPlanner(stream.gpu()), Matmul{.m = 8, .n = 8 * scale, .k = 256 * scale, .type = type});
    add(ConvPlanner(stream.gpu()), Conv2d{.c = 8 * scale,
                                          .h = 7,
                                          .w = 7,
                                          .k = 4 * scale,
                                          .r = 3,
                                          .s = 3,
                                          .layout = Layout::nhwc,
                                          .type = type,
                                          .bias = true});
  }
  return detail::sha256(bytes);
}

std::string digests_of_each_engine() {
  std::string digests;
  for_each_backend([&](const Gpu& gpu, const Backend&) { digests += digest_of_results(gpu); });
  return digests;
}

TEST_CASE("results are the same on any stream and with little free memory") {
  std::string crowded;
  for_each_backend([&](const Gpu& gpu, const Backend&) {
    const std::size_t ballast_bytes = on_gpu() ? gpu.memory().free_bytes - (std::size_t{1} << 30U) : 1;
    const auto ballast = DeviceTensor<std::uint8_t>::uninitialized(gpu, {ballast_bytes});
    crowded += digest_of_results(Stream::create(gpu, Priority::high));
  });
  CHECK_EQ(crowded, digests_of_each_engine());
  if (std::getenv("PRINT_DIGESTS") != nullptr) std::cout << crowded << '\n';
}

TEST_CASE("results are the same in another process") {
  const Outcome child = run_case({"PRINT_DIGESTS=1"}, digest_case);
  CHECK_MESSAGE(child.says(digests_of_each_engine()), child.output);
}

}  // namespace
}  // namespace barecuda::test
