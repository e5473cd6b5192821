#include <algorithm>
#include <barecuda/random.hpp>
#include <barecuda/tensor.hpp>
#include <cmath>

#include "support/rig.hpp"

namespace barecuda::test {
namespace {

template <class T>
void check_moments(const std::vector<T>& values, double mean, double deviation) {
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value;
    squares += (value - mean) * (value - mean);
  }
  const auto count = static_cast<double>(values.size());
  CHECK_LT(std::abs(sum / count - mean), 5 * deviation / std::sqrt(count));
  CHECK_LT(std::abs(std::sqrt(squares / count) / deviation - 1), 0.03);
}

TEST_CASE_TEMPLATE("random fills have their distribution, at an odd length too", T, float, double) {
  const Rig rig;
  const Gpu gpu = rig.open({.libraries = {Library::curand}});
  const auto x = DeviceTensor<T>::zeros(gpu, {20'001});
  fill_uniform(gpu, x, 1);
  check_moments(x.download(gpu), 0.5, std::sqrt(1.0 / 12));
  CHECK(std::ranges::all_of(x.download(gpu), [](T value) { return value > 0 && value <= 1; }));
  fill_normal(gpu, x, 1, 10, 2);
  check_moments(x.download(gpu), 10, 2);
  CHECK_NE(x.download(gpu).back(), 0);
}

TEST_CASE("a seed gives the same numbers in any layout, on any stream, whatever came before") {
  const Rig rig;
  const Gpu gpu = rig.open({.libraries = {Library::curand}});
  const auto dense = DeviceTensor<float>::zeros(gpu, {6, 5});
  fill_normal(gpu, dense, 7);
  const std::vector<float> expected = dense.download(gpu);
  fill_normal(gpu, dense, 8);
  CHECK(dense.download(gpu) != expected);

  const auto wide = DeviceTensor<float>::zeros(gpu, {6, 10});
  for (const auto& view : {dense.view(), wide.slice(1, 1, 10, 2), wide.reshape({60}).slice(0, 1, 31)}) {
    fill_normal(Stream::create(gpu), view, 7);
    CHECK(view.download(gpu) == expected);
  }
  CHECK_EQ(wide.download(gpu)[0], 0);
}

TEST_CASE("a random fill that cannot be made is refused") {
  const Rig rig;
  const Gpu gpu = rig.open({.libraries = {Library::curand}});
  const auto x = DeviceTensor<float>::zeros(gpu, {2});
  CHECK_REFUSED(fill_uniform(gpu, x.reinterpret<int>(), 1), unsupported, "not i32");
  CHECK_REFUSED(fill_uniform(gpu, x.any().read_only(), 1), invalid_argument, "read-only");
  CHECK_REFUSED(fill_normal(gpu, x, 1, 0, -1), invalid_argument, "deviation -1");
  CHECK_REFUSED(gpu.capture([&] { fill_uniform(gpu, x, 1); }), capture, "before each replay");
  CHECK_NOTHROW(fill_uniform(gpu, x.slice(0, 0, 0), 1));
  if (on_gpu()) return;
  rig.simulator().fail("curandGenerateUniform", 201);
  CHECK_REFUSED(fill_uniform(gpu, x, 1), library,
                "curandGenerateUniform failed with CURAND_STATUS_LAUNCH_FAILURE");
}

}  // namespace
}  // namespace barecuda::test
