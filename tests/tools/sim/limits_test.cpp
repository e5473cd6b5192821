// The limits of each GPU and of each entry.
#include <barecuda/detail/embedded.hpp>
#include <barecuda/module.hpp>
#include <barecuda/tensor.hpp>

#include "base/file.hpp"
#include "kernels/entries.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

constexpr std::string_view bounded_entries = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry plain() { ret; }
.visible .entry at_most() .maxntid 64, 2, 1 { ret; }
.visible .entry exactly() .reqntid 128 { ret; }
.visible .entry tiled() {
  .shared .align 4 .b8 tile[40000];
  st.volatile.shared.u32 [tile], 1;
}
)";

TEST_CASE("each simulated GPU holds as much as the real one" * simulator_only()) {
  struct Sm {
    ComputeCapability capability;
    int threads, blocks;
    std::size_t shared_kib;
    int blocks_of_32_kib;
  };
  for (const Sm& sm : {Sm{{7, 5}, 1024, 16, 64, 2},
                       {{8, 0}, 2048, 32, 164, 4},
                       {{8, 6}, 1536, 16, 100, 3},
                       {{8, 7}, 1536, 16, 164, 4},
                       {{8, 9}, 1536, 24, 100, 3},
                       {{9, 0}, 2048, 32, 228, 6},
                       {{10, 3}, 2048, 32, 228, 6},
                       {{11, 0}, 1536, 24, 228, 6},
                       {{12, 1}, 1536, 24, 100, 3}}) {
    CAPTURE(to_string(sm.capability));
    const Rig rig({.devices = {{.capability = sm.capability}}});
    const Gpu gpu = rig.open();
    const auto kernel = Module::from_bytes(gpu, bounded_entries).kernel<void()>("plain");
    CHECK_EQ(gpu.info().threads_per_sm, sm.threads);
    CHECK_EQ(gpu.info().shared_bytes_per_sm, sm.shared_kib * 1024);
    CHECK_EQ(kernel.occupancy(32), sm.blocks);
    CHECK_EQ(kernel.occupancy(32, 32 * 1024), sm.blocks_of_32_kib);
  }
}

TEST_CASE("launch bounds and static shared memory limit a launch as on an H100") {
  const Rig rig({.devices = {{.capability = {9, 0}}}});
  const Gpu gpu = rig.open();
  if (gpu.info().capability != ComputeCapability{9, 0})
    return skip("these are the figures of compute capability 9.0");
  const Module module = Module::from_bytes(gpu, bounded_entries);
  const auto entry = [&](std::string_view name) { return module.kernel<void()>(name); };

  CHECK_EQ(entry("at_most").info().max_threads, 128);
  entry("at_most").launch(gpu, {.block = 128});
  CHECK_REFUSED(entry("at_most").launch(gpu, {.block = 129}), invalid_argument);
  entry("exactly").launch(gpu, {.block = 128});
  CHECK_REFUSED(entry("exactly").launch(gpu, {.block = 64}), driver, "CUDA_ERROR_INVALID_VALUE", ".reqntid");

  CHECK_EQ(entry("plain").occupancy(97), 16);
  CHECK_EQ(entry("tiled").info().static_shared_bytes, 40000);
  CHECK_EQ(entry("tiled").occupancy(32), 5);
  CHECK_EQ(entry("tiled").occupancy(32, 5568), 5);
  CHECK_EQ(entry("tiled").occupancy(32, 5569), 4);
  entry("tiled").launch(gpu, {.shared_bytes = 227 * 1024 - 40000});
  CHECK_REFUSED(entry("tiled").launch(gpu, {.shared_bytes = 227 * 1024 - 39999}), invalid_argument);

  entry("plain").launch(gpu, {.grid = 16, .cluster = 8});
  CHECK_REFUSED((entry("plain").launch(gpu, {.grid = {16, 16}, .cluster = {16, 16}})), driver,
                "CUDA_ERROR_INVALID_CLUSTER_SIZE", "cluster of 16 x 16 x 1 is too large", "8 blocks");
  gpu.synchronize();
}

TEST_CASE("a cubin from outside brings its limits and its variables' initial values") {
  const Rig rig({.devices = {{.capability = {9, 0}}}});
  const Gpu gpu = rig.open();
  if (gpu.info().capability != ComputeCapability{9, 0})
    return skip("the cubin is for compute capability 9.0");
  const std::string frame =
      detail::read_file(source_dir() / "tests/tools/sim/kernels/images/programs.sm75.sm_90.cubin.zst");
  const Module module = Module::from_bytes(gpu, detail::decompress_image(frame, "the cubin"));
  CHECK(module.global<float>("halves").download(gpu) == std::vector{0.5F, 1.5F, 0.0F, 0.0F});
  CHECK(module.global<short>("grid_of_shorts").download(gpu) == std::vector<short>{1, -2, 0, 4, 5, 6});
  const KernelInfo sums = module.kernel<decltype(last_block_sums)>("last_block_sums").info();
  CHECK_EQ(sums.max_threads, 64);
  CHECK_EQ(sums.static_shared_bytes, 257);
  const auto hungry = module.kernel<decltype(keep_many_values)>("keep_many_values");
  CHECK_EQ(hungry.info().registers, 96);
  CHECK_EQ(hungry.info().max_threads, 640);
  CHECK_EQ(hungry.occupancy(64), 10);
}

TEST_CASE("a fatbin's PTX runs") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const Module module =
      Module::from_file(gpu, source_dir() / "tests/tools/toolchain/fixtures/binaries/plain.fatbin");
  const auto x = DeviceTensor<float>::upload(gpu, std::vector{1.0F, 2.0F, 3.0F});
  using Range = std::array<long long, 2>;
  module.kernel<void(float*, int, float, Range)>("scale").launch(gpu, {.block = 32}, x, 1, 10, Range{1, 3});
  CHECK(x.download(gpu) == std::vector{1.0F, 21.0F, 31.0F});
}

TEST_CASE("variables start with their initialisers, however those are written") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const Module module = Module::from_bytes(gpu, R"(.version 8.0
.target sm_75
.address_size 64
.const .align 4 .u32 answer = 42;
.global .s16 rows[][3] = {{-1, 0x10}, {010, 0b11, 5}};
.global .f32 reals[4] = {1.5, -2.5e-1, 0f40400000};
.visible .entry unused() { ret; }
)");
  CHECK_EQ(module.global<int>("answer").download(gpu)[0], 42);
  CHECK(module.global<short>("rows").download(gpu) == std::vector<short>{-1, 16, 8, 3, 5, 0});
  CHECK(module.global<float>("reals").download(gpu) == std::vector{1.5F, -0.25F, 3.0F, 0.0F});
}

}  // namespace
}  // namespace barecuda::test
