#include <barecuda/tensor.hpp>
#include <barecuda/tensor_map.hpp>
#include <barecuda/testing/tensor_map.hpp>

#include <cstring>
#include <numeric>

#include "map_kernels.hpp"
#include "support/rig.hpp"

namespace barecuda {
namespace {

using testing::MappedTensor;
using MoveBox = void(TensorMap<const float>, TensorMap<float>, int, int);

const testing::SimulatedMachine kHopper{.devices = {{.capability = {9, 0}}}};

void move_box(const testing::Grid& /*grid*/, const MappedTensor& from, const MappedTensor& to, int x, int y) {
  for (int i = 0; i < from.box[0] * from.box[1]; ++i) {
    const int column = i % from.box[0];
    const int row = i / from.box[0];
    float value = 0;
    if (const std::byte* source = from.find({x + column, y + row})) std::memcpy(&value, source, sizeof value);
    if (std::byte* target = to.find({column, row})) std::memcpy(target, &value, sizeof value);
  }
}

TEST_CASE("a kernel copies a box of a strided view, with zeros past its edge, after the tensor is dropped") {
  const test::Rig rig(kHopper);
  if (rig.open().info().capability.major < 9) return test::skip("this GPU has no TMA");
  rig.define<void(MappedTensor, MappedTensor, int, int)>("move_box", move_box);
  const auto gpu = rig.open<MapKernels>();
  const auto kernel = gpu.load(MapKernels::boxes).kernel<MoveBox>("move_box");

  for (const Swizzle swizzle : {Swizzle::none, Swizzle::bytes128}) {
    const TensorMapOptions options{.box = {8, 32}, .swizzle = swizzle};
    std::vector<float> ramp(std::size_t{20} * 64);
    std::iota(ramp.begin(), ramp.end(), 0.0F);
    const TensorMap<const float> from(gpu, DeviceTensor<float>::upload(gpu, ramp, {20, 64}).slice(1, 4, 44),
                                      options);
    const auto churn = DeviceTensor<float>::zeros(gpu, {20, 64});
    const auto out = DeviceTensor<float>::zeros(gpu, {8, 32});
    kernel.launch(gpu, {.grid = 1, .block = 1}, from, TensorMap<float>(gpu, out, options), 16, 15);

    std::vector<float> expected(out.size());
    for (std::size_t row = 0; row < 5; ++row) {
      for (std::size_t column = 0; column < 24; ++column)
        expected[row * 32 + column] = ramp[(15 + row) * 64 + 20 + column];
    }
    // Another stream sees the result only if the launch declared its write.
    CHECK(out.download(Stream::create(gpu)) == expected);
  }
}

TEST_CASE("a view or box that the copy engine cannot take is refused with the rule" *
          test::simulator_only()) {
  const test::Rig rig(kHopper);
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {16, 64});
  const auto map = [&](const TensorView<float>& view, const TensorMapOptions& options) {
    return TensorMap<float>(gpu, view, options);
  };
  const TensorMapOptions box{.box = {4, 4}};
  CHECK_REFUSED(map(x.reshape({2, 2, 2, 2, 2, 32}), box), invalid_argument, "1 to 5 axes, not 6");
  CHECK_REFUSED(map(x.slice(0, 0, 0), box), invalid_argument, "empty view");
  CHECK_REFUSED(map(x.slice(1, 1, 9), box), invalid_argument, "start on a multiple of 16");
  CHECK_REFUSED(map(x.slice(1, 0, 64, 2), box), invalid_argument, "contiguous last axis");
  CHECK_REFUSED(map(x.reshape({512, 2}), box), invalid_argument, "axis 0 steps by 8", "pad the rows");
  CHECK_REFUSED(map(x, {.box = {4}}), invalid_argument, "the view's 2 axes");
  CHECK_REFUSED(map(x, {.box = {257, 4}}), invalid_argument, "from 1 to 256", "[257, 4]");
  CHECK_REFUSED(map(x, {.box = {4, 6}}), invalid_argument, "multiples of 16 bytes, not 24");
  CHECK_REFUSED(map(x, {.box = {4, 32}, .swizzle = Swizzle::bytes64}), invalid_argument,
                "up to 64 bytes, not 128");
  CHECK_REFUSED(
      (TensorMap<Half>(gpu, DeviceTensor<Half>::zeros(gpu, {8}), {.box = {8}, .round_to_tf32 = true})),
      invalid_argument, "only f32");
  CHECK_REFUSED((TensorMap<std::array<float, 3>>(gpu, DeviceTensor<std::array<float, 3>>::zeros(gpu, {8}),
                                                 {.box = {4}})),
                invalid_argument, "not 12");
  CHECK(map(x, box).view().data() == x.data());
}

TEST_CASE("a GPU without a copy engine says so" * test::simulator_only()) {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  CHECK_REFUSED((TensorMap<float>(gpu, DeviceTensor<float>::zeros(gpu, {8}), {.box = {8}})), unsupported,
                "compute capability 9.0", "8.0");
}

}  // namespace
}  // namespace barecuda
