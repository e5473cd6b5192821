// How fast the PTX interpreter runs barecuda's own kernels, with all of its checks on.
#include <barecuda/barecuda.hpp>
#include <barecuda/testing/simulator.hpp>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <random>

#include "base/os/library.hpp"
#include "sim/control.hpp"

namespace {

namespace bc = barecuda;

constexpr double seconds_per_case = 1;

std::uint64_t warp_instructions() {
  void* entry = bc::detail::os::find_export(bc::detail::os::open_library(BARECUDA_SIMULATOR_PATH),
                                            "barecuda_sim_control");
  return reinterpret_cast<bc::detail::SimulatorControl* (*)()>(entry)()->warp_instructions();
}

template <class T>
bc::DeviceTensor<T> random_tensor(const bc::Gpu& gpu, const bc::Shape& shape, std::int64_t count) {
  std::mt19937 random(1);
  std::vector<T> host(static_cast<std::size_t>(count));
  for (T& value : host) value = T(std::normal_distribution<float>()(random));
  auto tensor = bc::DeviceTensor<T>::uninitialized(gpu, shape);
  tensor.copy_from(gpu, host);
  return tensor;
}

/// False if a run gave other bits than the first.
template <class T, class Work>
bool measure(const char* name, const bc::Gpu& gpu, const bc::DeviceTensor<T>& out, const Work& work) {
  work();
  const std::vector<T> first = out.download(gpu);
  bool same = true;
  const std::uint64_t before = warp_instructions();
  const std::clock_t cpu_start = std::clock();
  const auto start = std::chrono::steady_clock::now();
  double cpu = 0;
  while (cpu < seconds_per_case) {
    work();
    same = std::memcmp(out.download(gpu).data(), first.data(), first.size() * sizeof(T)) == 0 && same;
    cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  }
  const double wall = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  const double millions = static_cast<double>(warp_instructions() - before) / 1e6;
  std::printf("%-28s %10.1f %10.1f   %s\n", name, millions / cpu, millions / wall, same ? "yes" : "NO");
  return same;
}

template <class T>
bool measure_product(const char* name, const bc::Gpu& gpu, const bc::Matmul& spec) {
  const auto a = random_tensor<T>(gpu, {spec.m, spec.k}, spec.m * spec.k);
  const auto b = random_tensor<T>(gpu, {spec.n, spec.k}, spec.n * spec.k);
  const auto out = bc::DeviceTensor<T>::zeros(gpu, {spec.m, spec.n});
  const bc::MatmulPlan plan = bc::MatmulPlanner(gpu).plan(spec);
  return measure(name, gpu, out, [&] { plan.run(gpu, a, b, out); });
}

}  // namespace

int main() {
  const bc::testing::Simulator simulator;
  const bc::Gpu gpu = bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options());
  std::printf("Millions of warp instructions\n%-28s %10s %10s   %s\n", "", "CPU second", "second",
              "same bits");
  const bc::Matmul cube{.m = 512, .n = 512, .k = 512, .b_transposed = true};
  bc::Matmul halves = cube;
  halves.type = bc::DType::f16;
  bool same = measure_product<float>("fp32 product, 512 cubed", gpu, cube);
  same = measure_product<bc::Half>("fp16 product, 512 cubed", gpu, halves) && same;
  same = measure_product<float>("fp32 row times 2048 x 2048", gpu,
                                {.m = 1, .n = 2048, .k = 2048, .b_transposed = true}) &&
         same;
  const auto square = random_tensor<float>(gpu, {1024, 1024}, std::int64_t{1024} * 1024);
  const auto turned = bc::DeviceTensor<float>::zeros(gpu, {1024, 1024});
  same = measure("transpose of 1024 x 1024", gpu, turned,
                 [&] { turned.copy_from(gpu, square.permute({1, 0})); }) &&
         same;
  return same ? 0 : 1;
}
