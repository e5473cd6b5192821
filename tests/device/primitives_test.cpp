#include <barecuda/device/divisor.hpp>
#include <barecuda/indirect.hpp>
#include <barecuda/tensor.hpp>
#include <barecuda/tensor_map.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include "device_kernels.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

const testing::SimulatedMachine hopper_machine{.devices = {{.capability = {9, 0}}}, .run_ptx = true};

/// Calls `check(gpu, module)` with each tier that has a fallback of its own.
template <class Check>
void on_each_tier(const Check& check) {
  const Rig rig(hopper_machine);
  for (const Tier tier : {Tier::sm75, Tier::sm80, Tier::sm90}) {
    INFO(to_string(tier));
    const auto gpu = rig.open<DeviceKernels>(Profile::driver_only(), {.tier_limit = tier});
    check(gpu, gpu.load(DeviceKernels::primitives));
  }
}

template <class T>
std::vector<T> drawn(std::size_t count, unsigned seed, T (*make)(std::uint32_t)) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  std::ranges::generate(values, [&] { return make(static_cast<std::uint32_t>(random())); });
  return values;
}

template <class T>
DeviceTensor<T> uploaded(const Gpu& gpu, const std::vector<T>& values) {
  return DeviceTensor<T>::upload(gpu, values, {values.size()});
}

template <class T>
void check_round_trip(const Gpu& gpu, const Module& module, const char* entry) {
  // Few fraction bits make ties common, and the exponents pass both ends of FP16's range.
  std::vector<float> x = drawn<float>(2048, 1, [](std::uint32_t bits) {
    return std::bit_cast<float>((bits & 0x807ff800U) | (100U + bits % 46U) << 23U);
  });
  std::ranges::copy(std::array{NAN, INFINITY, -0.0F, 3.4e38F}, x.begin());
  const auto vectors = DeviceTensor<T>::uninitialized(gpu, {x.size()});
  const auto singles = DeviceTensor<T>::uninitialized(gpu, {x.size()});
  const auto widened = DeviceTensor<float>::uninitialized(gpu, {x.size()});
  module.kernel<void(const float*, T*, T*, float*)>(entry).launch(
      gpu, {.grid = 1, .block = x.size() / 8}, uploaded(gpu, x), vectors, singles, widened);
  const std::array stored{vectors.download(gpu), singles.download(gpu)};
  const std::vector<float> wide = widened.download(gpu);
  CHECK((std::isnan(wide[0]) && std::isnan(static_cast<float>(stored[1][0]))));
  for (std::size_t i = 1; i < x.size(); ++i) {
    REQUIRE_EQ(stored[0][i].bits(), T(x[i]).bits());
    REQUIRE_EQ(stored[1][i].bits(), T(x[i]).bits());
    REQUIRE_EQ(wide[i], static_cast<float>(T(x[i])));
  }
}

/// 64 x 64 small integers, whose products are exact in FP16.
std::vector<Half> small_matrix(unsigned seed) {
  return drawn<Half>(4096, seed, [](std::uint32_t bits) { return Half(static_cast<float>(bits % 7) - 3); });
}

float product_at(const std::vector<Half>& a, const std::vector<Half>& b, std::size_t row, std::size_t column,
                 bool transposed) {
  float sum = 0;
  for (std::size_t k = 0; k < 64; ++k)
    sum += static_cast<float>(a[64 * row + k]) *
           static_cast<float>(b[transposed ? 64 * column + k : 64 * k + column]);
  return sum;
}

}  // namespace

TEST_CASE("the device rounds and widens numbers as the host does") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    check_round_trip<Half>(gpu, module, "round_trip_f16");
    check_round_trip<BFloat16>(gpu, module, "round_trip_bf16");
  });
}

TEST_CASE("the activations agree with FP64, and pass NaN on") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    std::vector<float> in =
        drawn<float>(256, 2, [](std::uint32_t bits) { return static_cast<float>(bits) * 0x1p-28F - 8; });
    std::ranges::copy(std::array{NAN, -100.0F, 100.0F, 0.0F}, in.begin());
    const auto out = DeviceTensor<float>::uninitialized(gpu, {8 * in.size()});
    module.kernel<void(const float*, float*)>("activate")
        .launch(gpu, {.grid = 1, .block = in.size()}, uploaded(gpu, in), out);
    const std::vector<float> got = out.download(gpu);
    CHECK(std::all_of(got.begin(), got.begin() + 8, [](float value) { return std::isnan(value); }));
    for (std::size_t i = 8; i < got.size(); ++i) {
      const double x = in[i / 8];
      const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
      const std::array wanted{std::max(x, 0.0),
                              std::max(x, x / 4),
                              1 / (1 + std::exp(-x)),
                              x / (1 + std::exp(-x)),
                              std::tanh(x),
                              x / 2 * (1 + std::tanh(inner)),
                              x / 2 * std::erfc(-x / std::numbers::sqrt2),
                              std::exp2(x)};
      CAPTURE(i);
      REQUIRE_LE(std::abs(got[i] - wanted.at(i % 8)), 5e-7 + 2e-6 * std::abs(wanted.at(i % 8)));
    }
  });
}

TEST_CASE("reductions reach every thread of their lanes, warp or block") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    for (const std::size_t threads : {32U, 160U, 1024U}) {
      const auto in =
          drawn<int>(threads, 3, [](std::uint32_t bits) { return static_cast<int>(bits % 20001) - 10000; });
      const auto out = DeviceTensor<int>::uninitialized(gpu, {6 * threads});
      module.kernel<void(const int*, int*)>("reduce").launch(gpu, {.grid = 1, .block = threads},
                                                             uploaded(gpu, in), out);
      const auto [least, most] = std::ranges::minmax(in);
      const int total = std::reduce(in.begin(), in.end());
      std::vector<int> wanted;
      for (std::size_t i = 0; i < threads; ++i) {
        const auto quad = std::span(in).subspan(i / 4 * 4, 4);
        const auto warp = std::span(in).subspan(i / 32 * 32, 32);
        wanted.insert(wanted.end(), {std::reduce(quad.begin(), quad.end()), std::ranges::min(warp), total,
                                     most, least, warp[0]});
      }
      CHECK(out.download(gpu) == wanted);
    }
  });
}

TEST_CASE("a divisor divides every non-negative int") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    for (const int divisor : {1, 3, 7, 64, 1500, 0x40000001, INT32_MAX}) {
      auto in =
          drawn<int>(64, 4, [](std::uint32_t bits) { return static_cast<int>(bits >> (1 + bits % 31)); });
      std::ranges::copy(std::array{0, divisor - 1, divisor, INT32_MAX}, in.begin());
      const auto out = DeviceTensor<int>::uninitialized(gpu, {2 * in.size()});
      module.kernel<void(const int*, int*, device::Divisor)>("divide").launch(
          gpu, {.grid = 1, .block = in.size()}, uploaded(gpu, in), out, device::Divisor::of(divisor));
      std::vector<int> wanted;
      for (const int dividend : in) wanted.insert(wanted.end(), {dividend / divisor, dividend % divisor});
      CHECK(out.download(gpu) == wanted);
    }
  });
}

TEST_CASE("a dependent kernel sees what the one before wrote, through a restricted pointer") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    const auto follow = module.kernel<void(const int*, int*)>("follow");
    CHECK_EQ(follow.info().dependent_launch, module.info().id.tier == Tier::sm90);
    const std::array values{DeviceTensor<int>::zeros(gpu, {32}), DeviceTensor<int>::zeros(gpu, {32})};
    const Graph chain = gpu.capture([&] {
      for (std::size_t i = 0; i < 100; ++i)
        follow.launch(gpu, {.grid = 1, .block = 32}, values.at(i % 2), values.at(1 - i % 2));
    });
    chain.launch(gpu);
    CHECK(values[0].download(gpu) == std::vector(32, 100));
  });
}

TEST_CASE("cp.async, ldmatrix and mma multiply swizzled tiles") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    const std::vector<Half> a = small_matrix(5);
    const std::vector<Half> b = small_matrix(6);
    const auto out = DeviceTensor<float>::uninitialized(gpu, {2, 16, 16});
    module.kernel<void(const Half*, const Half*, int, float*)>("warp_products")
        .launch(gpu, {.grid = 1, .block = 32}, uploaded(gpu, a), uploaded(gpu, b), 13, out);
    const std::vector<float> got = out.download(gpu);
    for (std::size_t i = 0; i < got.size(); ++i)
      REQUIRE_EQ(got[i], i / 16 % 16 < 13 ? product_at(a, b, i / 16 % 16, i % 16, i < 256) : 0);
  });
}

TEST_CASE("TMA, wgmma and stmatrix multiply swizzled tiles, and a cluster's blocks exchange data" *
          gpu_only()) {
  const auto gpu = Rig().open<DeviceKernels>();
  if (gpu.resolve(DeviceKernels::primitives).tier != Tier::sm90a) return skip("it needs a Hopper GPU");
  const Module module = gpu.load(DeviceKernels::primitives);
  const std::vector<Half> a = small_matrix(7);
  const std::vector<Half> b = small_matrix(8);
  const auto out = DeviceTensor<Half>::uninitialized(gpu, {a.size()});
  const auto map = [&](const DeviceTensor<Half>& matrix) {
    return TensorMap<Half>(gpu, matrix.reshape({1, 1, 64, 64}),
                           {.box = {1, 1, 64, 64}, .swizzle = Swizzle::bytes128});
  };
  module.kernel<void(TensorMap<const Half>, TensorMap<const Half>, TensorMap<Half>)>("warpgroup_products")
      .launch(gpu, {.grid = 1, .block = 128}, map(uploaded(gpu, a)), map(uploaded(gpu, b)), map(out));
  const std::vector<Half> got = out.download(gpu);
  for (std::size_t i = 0; i < got.size(); ++i)
    REQUIRE_EQ(static_cast<float>(got[i]),
               product_at(a, b, i / 64, i % 64, true) + product_at(a, b, i / 64, i % 64, false));

  std::vector<int> values(64);
  std::iota(values.begin(), values.end(), 0);
  const auto swapped = uploaded(gpu, values);
  module.kernel<void(int*)>("swap_blocks").launch(gpu, {.grid = 2, .block = 32, .cluster = 2}, swapped);
  std::ranges::rotate(values, values.begin() + 32);
  CHECK(swapped.download(gpu) == values);
}

TEST_CASE("a few resident blocks visit each block of an indirect grid once") {
  on_each_tier([](const Gpu& gpu, const Module& module) {
    const auto out = DeviceTensor<int>::zeros(gpu, {25});
    const auto kernel = module.kernel<void(int*, const GridSize*)>("number_blocks");
    for (const GridSize grid : {GridSize{2, 3, 4}, GridSize{2, 0, 4}})
      kernel.launch(gpu, {.grid = 5, .block = 32}, out, uploaded(gpu, std::vector{grid}));
    std::vector<int> expected(25);
    std::iota(expected.begin(), expected.end() - 1, 1);
    CHECK_EQ(out.download(gpu), expected);
  });
}
