// What Triton makes of two ordinary kernels. Each file in triton/ begins with its source.
#include <barecuda/module.hpp>
#include <barecuda/tensor.hpp>

#include <cmath>

#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

Module triton_module(const Gpu& gpu, const char* file) {
  return Module::from_file(gpu, source_dir() / "tests/tools/sim/triton" / file);
}

TEST_CASE("Triton's softmax reduces across its warps") {
  constexpr std::size_t rows = 3, columns = 200;
  std::vector<float> x(rows * columns);
  std::array<double, rows> totals{};
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = 4 * std::sin(static_cast<float>(i));
    totals[i / columns] += std::exp(double{x[i]});
  }
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto out = DeviceTensor<float>::zeros(gpu, {rows, columns});
  triton_module(gpu, "softmax.ptx")
      .kernel<void(float*, const float*, int, void*, void*)>("softmax")
      .launch(gpu, {.grid = rows, .block = 128, .shared_bytes = 16}, out, DeviceTensor<float>::upload(gpu, x),
              columns, nullptr, nullptr);
  const std::vector<float> got = out.download(gpu);
  for (std::size_t i = 0; i < x.size(); ++i)
    CHECK_EQ(got[i], doctest::Approx(std::exp(double{x[i]}) / totals[i / columns]).epsilon(1e-5).scale(0));
}

TEST_CASE("Triton's product pipelines its copies into the tensor cores") {
  constexpr std::size_t side = 32, depth = 160;
  std::vector<Half> a, b;
  for (int i = 0; i < int{side * depth}; ++i) {
    a.emplace_back(static_cast<float>(i * i % 11 - 5));
    b.emplace_back(static_cast<float>(i % 13 - 6));
  }
  std::vector<float> expected(side * side);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t k = 0; k < depth; ++k)
      expected[i] += float{a[i / side * depth + k]} * float{b[k * side + i % side]};
  }
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto out = DeviceTensor<float>::zeros(gpu, {side, side});
  triton_module(gpu, "product.ptx")
      .kernel<void(float*, const Half*, const Half*, int, void*, void*)>("product")
      .launch(gpu, {.block = 128, .shared_bytes = 8192}, out, DeviceTensor<Half>::upload(gpu, a),
              DeviceTensor<Half>::upload(gpu, b), depth, nullptr, nullptr);
  CHECK(out.download(gpu) == expected);
}

}  // namespace
}  // namespace barecuda::test
