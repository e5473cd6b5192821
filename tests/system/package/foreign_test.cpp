#include <barecuda/tensor.hpp>

#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using RustAxpy = void(float, Slice<const float>, Slice<float>);

TEST_CASE("PTX with Rust's slices takes tensors, and stops at the shorter") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto module =
      Module::from_file(gpu, source_dir() / "tests/tools/toolchain/fixtures/sample/slices.ptx");

  const auto x = DeviceTensor<float>::upload(gpu, std::vector<float>{9, 1, 2, 3, 9});
  const auto y = DeviceTensor<float>::upload(gpu, std::vector<float>{10, 20, 30, 40});
  module.kernel<RustAxpy>("axpy").launch(gpu, {.grid = 2, .block = 32}, 2, x.slice(0, 1, 4), y);
  CHECK(y.download(gpu) == std::vector<float>{12, 24, 36, 40});
}

}  // namespace
}  // namespace barecuda::test
