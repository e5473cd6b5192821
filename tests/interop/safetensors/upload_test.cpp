#include "interop/safetensors/weights_file.hpp"
#include "support/rig.hpp"

using namespace barecuda;

TEST_CASE("tensors upload as stored, converted, and into strided views") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const Safetensors file = test::one_tensor("F32", {2, 3}, values);

  const auto plain = file.upload<float>(gpu, "w");
  CHECK(plain.shape() == Shape{2, 3});
  CHECK(plain.download(gpu) == values);
  CHECK(file.upload<Half>(gpu, "w", Convert::floats).download(gpu) == file.read<Half>("w", Convert::floats));

  const auto transposed = DeviceTensor<float>::zeros(gpu, {3, 2});
  file.upload_into(gpu, "w", transposed.permute({1, 0}));
  CHECK(transposed.download(gpu) == std::vector<float>{1, 4, 2, 5, 3, 6});
  CHECK_REFUSED(file.upload_into(gpu, "w", transposed), invalid_argument, "[2, 3]", "[3, 2]");
  CHECK_REFUSED(file.upload<Half>(gpu, "w"), invalid_argument, "Convert::floats");
  CHECK(test::one_tensor<float>("F32", {2, 0}, {}).upload<float>(gpu, "w").shape() == Shape{2, 0});
}
