#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>

#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("more rows or columns than a kernel counts are refused with the limit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto one = DeviceTensor<float>::zeros(gpu, {1});
  const auto out = DeviceTensor<float>::zeros(gpu, {});
  const AnyView endless = one.any().restride({std::int64_t{1} << 31U}, std::array<std::int64_t, 1>{0});
  CHECK_REFUSED(ops::reduce(gpu, ops::Reduction::sum, endless, out), unsupported, "limit of 2147483647");
}

TEST_CASE("operations reach elements past 2^31" * gpu_only()) {
  const Rig rig;
  const Gpu gpu = rig.open();
  if (gpu.memory().free_bytes < std::size_t{5} << 30U) return skip("it needs 5 GiB of device memory");
  constexpr int rows = (1 << 20) + 1, columns = 2048;
  const auto x = DeviceTensor<Half>::zeros(gpu, {rows, columns});
  ops::softmax(gpu, x, x);
  ops::binary(gpu, ops::Binary::multiply, x, 2, x);
  const auto sums = DeviceTensor<float>::uninitialized(gpu, {rows});
  ops::reduce(gpu, ops::Reduction::sum, x, sums);
  CHECK(sums.download(gpu) == std::vector<float>(rows, 2));

  ops::rms_norm(gpu, x, {}, x, {.epsilon = 0});
  const auto last = DeviceTensor<Half>::uninitialized(gpu, {1, columns});
  ops::gather_rows(gpu, x, DeviceTensor<int>::upload(gpu, std::array{rows - 1}), last);
  CHECK(last.download(gpu) == std::vector(columns, Half(1)));
}
