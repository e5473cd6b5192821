// Compiled kernels, whose results must be the same on the interpreter and on a GPU.
#include <algorithm>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "kernels/entries.hpp"
#include "simulator_kernels.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

struct Programs {
  Rig rig;
  Runtime<SimulatorKernels> gpu = rig.open<SimulatorKernels>();
  Module module = gpu.load(SimulatorKernels::programs);
};

TEST_CASE_FIXTURE(Programs, "functions may recurse, pass structs, and be called through pointers") {
  const auto out = DeviceTensor<int>::zeros(gpu, {80});
  module.kernel<decltype(call_functions)>("call_functions").launch(gpu, {.block = 40}, out);
  constexpr std::array fibonacci{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
  std::vector<int> expected;
  for (int lane = 0; lane < 40; ++lane) {
    expected.push_back(lane % 2 == 0 ? fibonacci.at(static_cast<std::size_t>(lane % 12))
                                     : lane % 12 * (lane % 12));
    expected.push_back(lane + 3 * (7 - lane % 8));
  }
  CHECK(out.download(gpu) == expected);
}

TEST_CASE_FIXTURE(Programs, "the variables of an embedded cubin start with their initialisers") {
  REQUIRE(module.info().id.format == ImageFormat::cubin);
  CHECK(module.global<float>("halves").download(gpu) == std::vector{0.5F, 1.5F, 0.0F, 0.0F});
  const auto out = DeviceTensor<int>::zeros(gpu, {6});
  module.kernel<decltype(read_tables)>("read_tables").launch(gpu, {.block = 6}, out);
  CHECK(out.download(gpu) == std::vector{103, -199, 2, 406, 504, 605});
}

TEST_CASE_FIXTURE(Programs, "the math library's functions agree with the host's") {
  std::vector<float> x;
  for (int i = 1; i <= 64; ++i) x.push_back(static_cast<float>(i) / 9);
  const auto out = DeviceTensor<double>::zeros(gpu, {x.size(), 8});
  module.kernel<decltype(library_math)>("library_math")
      .launch(gpu, {.block = x.size()}, out, DeviceTensor<float>::upload(gpu, x));
  const std::vector<double> got = out.download(gpu);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double a = x[i];
    const long long quotient = static_cast<long long>(1e15 * a) / static_cast<long long>(i + 3);
    const std::array expected{std::sin(double{x[i] * 40000}),
                              std::pow(a, double{1.7F}),
                              std::erf(a),
                              std::log(a) + std::exp(a) + std::tanh(a),
                              std::exp(a) + std::log(a),
                              std::cos(1e6 * a),
                              std::fmod(1e9 * a, 7.0) + 1 / std::sqrt(a),
                              static_cast<double>(quotient)};
    for (std::size_t j = 0; j < expected.size(); ++j)
      CHECK_EQ(got[8 * i + j], doctest::Approx(expected[j]).epsilon(j < 4 ? 1e-6 : 1e-14));
  }
}

TEST_CASE_FIXTURE(Programs,
                  "lanes that diverge meet again, and those that have returned hold up no barrier") {
  constexpr std::size_t live = 72;
  std::vector<int> steps(live);
  for (std::size_t i = 0; i < live; ++i) {
    for (std::size_t n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps[i];
  }
  std::vector<int> expected;
  for (std::size_t i = 0; i < live; ++i) {
    expected.push_back(std::ranges::max(std::span(steps).subspan(i / 8 * 8, 8)));
    expected.push_back(static_cast<int>(std::ranges::count_if(steps, [](int n) { return n % 2 == 1; })));
  }
  const auto out = DeviceTensor<int>::zeros(gpu, {2 * live});
  module.kernel<decltype(diverge)>("diverge").launch(gpu, {.block = 128}, out, live);
  CHECK(out.download(gpu) == expected);
}

TEST_CASE_FIXTURE(Programs, "a lane that spins on a lock lets its holder run") {
  const auto lock = DeviceTensor<int>::zeros(gpu, {1});
  const auto total = DeviceTensor<int>::zeros(gpu, {1});
  module.kernel<decltype(take_lock)>("take_lock").launch(gpu, {.grid = 3, .block = 64}, lock, total);
  CHECK_EQ(total.download(gpu)[0], 3 * 63 * 64 / 2);
}

TEST_CASE_FIXTURE(Programs, "a cooperative grid meets at its barriers") {
  std::vector<int> values(std::size_t{12} * 64);
  std::iota(values.begin(), values.end(), 0);
  const auto rotated = DeviceTensor<int>::upload(gpu, values);
  module.kernel<decltype(rotate_across_grid)>("rotate_across_grid")
      .launch(gpu, {.grid = 12, .block = 64, .cooperative = true}, rotated, 5);
  std::ranges::rotate(values, values.begin() + std::ptrdiff_t{5} * 64);
  CHECK(rotated.download(gpu) == values);
}

TEST_CASE_FIXTURE(Programs, "the last block to arrive finishes a sum, and atomics add in one order") {
  constexpr std::size_t blocks = 300;
  std::mt19937 random(1);
  std::vector<float> x(blocks * 64);
  for (float& value : x) value = std::uniform_real_distribution<float>()(random);
  const auto partial = DeviceTensor<float>::uninitialized(gpu, {blocks});
  const auto arrived = DeviceTensor<unsigned>::zeros(gpu, {1});
  const auto sum = [&] {
    const auto sums = DeviceTensor<float>::zeros(gpu, {2});
    module.kernel<decltype(last_block_sums)>("last_block_sums")
        .launch(gpu, {.grid = blocks, .block = 64}, sums, partial, arrived,
                DeviceTensor<float>::upload(gpu, x));
    return sums.download(gpu);
  };
  const std::vector<float> first = sum();
  for (const float total : first)
    CHECK_EQ(total, doctest::Approx(std::accumulate(x.begin(), x.end(), 0.0)).epsilon(1e-4));
  for (int again = 0; again < 3; ++again) CHECK((on_gpu() ? sum()[0] == first[0] : sum() == first));
}

}  // namespace
}  // namespace barecuda::test
