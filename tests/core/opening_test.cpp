#include <barecuda/context_limits.hpp>
#include <barecuda/growing_tensor.hpp>
#include <barecuda/managed_tensor.hpp>
#include <barecuda/raw/driver.hpp>
#include <barecuda/registered_tensor.hpp>
#include <barecuda/texture.hpp>

#include <cstdlib>

#include "base/file.hpp"
#include "support/alone.hpp"
#include "support/basic.hpp"
#include "support/paths.hpp"

using namespace barecuda;

TEST_CASE("probe and open agree, and say who provides the device") {
  const test::Rig rig;
  const Diagnosis found = probe(rig.options());
  REQUIRE(found);
  CHECK_FALSE(found.error.has_value());
  const Gpu gpu = rig.open();
  CHECK_EQ(gpu.info().name, found.devices[0].name);
  CHECK_EQ(gpu.driver().provider, test::on_gpu() ? "nvidia" : "simulator");
  CHECK(gpu.driver().release.known());
  CHECK_REFUSED(Gpu::open(99, {}, rig.options()), no_device, "no GPU 99");
}

TEST_CASE("a forbidden library is refused before any file is looked at") {
  const test::Rig rig;
  const Gpu gpu = rig.open(Profile::driver_only(), {.library_paths = {{Library::cudnn, "/nonexistent"}}});
  for (const Library library : all_libraries())
    CHECK_REFUSED(gpu.prepare(library), forbidden, "'driver-only'", to_string(library));
}

TEST_CASE("each way that cuInit fails has its own advice" * test::simulator_only()) {
  const test::Rig rig;
  const auto open_after = [&](int status) {
    rig.simulator().fail("cuInit", status);
    (void)rig.open();
  };
  CHECK_REFUSED(open_after(34), broken_driver, "libbarecuda-sim-driver",
                test::is_windows ? "reinstall" : "stub");
  if (!test::is_windows) {
    CHECK_REFUSED(open_after(802), broken_driver, "fabricmanager");
    CHECK_REFUSED(open_after(803), broken_driver, "release 580.00", "kernel module is", "reboot");
    CHECK_REFUSED(open_after(804), broken_driver, "cuda-compat");
    CHECK_REFUSED(open_after(999), broken_driver, "nvidia_uvm");
    CHECK_REFUSED(open_after(3), forked, "forked");
  }
  test::set_variable("CUDA_VISIBLE_DEVICES", "-1");
  CHECK_REFUSED(open_after(100), no_device, "CUDA_VISIBLE_DEVICES is '-1'");
  CHECK_REFUSED(open_after(101), broken_driver, "CUDA_VISIBLE_DEVICES", "at most once");
  test::set_variable("CUDA_VISIBLE_DEVICES", std::nullopt);
  CHECK_REFUSED(open_after(100), no_device, test::is_windows ? "Device Manager" : "--gpus");
}

TEST_CASE("no GPU is told apart from a broken install" * test::simulator_only()) {
  const Diagnosis none = probe(test::Rig({.devices = {}}).options());
  CHECK_FALSE(none);
  CHECK(none.error->is_device_unavailable());
  CHECK_EQ(none.error->call(), "cuInit");
  CHECK_EQ(none.error->status(), 100);
  CHECK_EQ(none.error->status_name(), "CUDA_ERROR_NO_DEVICE");

  const Diagnosis broken = probe({.driver_path = "/nonexistent/libcuda.so.1"});
  CHECK(broken.error->kind() == ErrorKind::broken_driver);
  CHECK_FALSE(broken.error->is_device_unavailable());
}

TEST_CASE("old drivers and GPUs are refused before a context exists" * test::simulator_only()) {
  CHECK_REFUSED((test::Rig({.cuda = {12, 2}}).open()), driver_too_old, "CUDA 12.2",
                test::is_windows ? "551" : "550");
  const test::Rig rig({.devices = {{.capability = {7, 0}}, {}}});
  CHECK_REFUSED(rig.open(), unsupported_device, "7.0", "7.5");
  CHECK(probe(rig.options()).usable == std::vector{1});
  CHECK_EQ(rig.simulator().calls("cuDevicePrimaryCtxRetain"), 0);
}

TEST_CASE("a profile's extra symbols are preflighted together") {
  const Profile profile{
      .symbols = {{"driver", "cuInit"}, {"driver", "cuNoSuchCall"}, {"driver", "cuNorThis"}}};
  CHECK_REFUSED(test::Rig().open(profile), missing_symbol, "cuNoSuchCall, cuNorThis");
}

TEST_CASE("a driver with only the required exports runs kernels, and names an export when one is needed" *
          test::simulator_only()) {
  if (test::ran_alone()) return;
  // In a copy of the simulator, each optional export gets another name.
  std::string library = detail::read_file(BARECUDA_SIMULATOR_PATH);
  raw::Driver().visit([&](const auto& function) {
    if (function.need == raw::Need::required) return;
    const std::string name = std::string(function.name) + '\0';
    for (auto at = library.find(name); at != std::string::npos; at = library.find(name, at))
      library[at + (test::is_windows ? name.size() - 2 : 0)] -= 1;  // A DLL's names must stay sorted.
  });
  const test::TempDir folder;
  const testing::Simulator simulator({}, folder.write("libbarecuda-sim-driver.so", library));
  simulator.define<decltype(poke)>("poke", [](const testing::Grid&, int* target) { ++*target; });

  const auto gpu = Runtime<TestKernels>::open(0, Profile::driver_only(), simulator.options());
  CHECK_FALSE(gpu.info().memory_pools);
  const auto kernel = gpu.load(TestKernels::basic).kernel<decltype(poke)>("poke");
  const auto x = DeviceTensor<int>::upload(gpu, std::array{40});
  kernel.launch(Stream::create(gpu), {}, x);
  CHECK_REFUSED(gpu.capture([&] { kernel.launch(gpu, {}, x); }), missing_symbol, "lacks cuStream", "Capture");
  CHECK_EQ(gpu.info().uuid + gpu.info().pci_address, "");
  int host = 0;
  CHECK_REFUSED((RegisteredTensor<int>::of(gpu, {&host, 1})), missing_symbol, "cuMemHostRegister");
  CHECK_REFUSED(ManagedTensor<int>::uninitialized(gpu, {1}), missing_symbol, "cuMemAllocManaged");
  CHECK_REFUSED(GrowingTensor<int>::reserve(gpu, {1}), missing_symbol, "cuMemGetAllocationGranularity");
  CHECK_REFUSED(Texture::over(x), missing_symbol, "cuTexObjectCreate");
  CHECK_REFUSED(context_limit(gpu, ContextLimit::heap_bytes), missing_symbol, "cuCtxGetLimit");
  kernel.launch(gpu, {}, x);
  CHECK_EQ(x.download(gpu)[0], 42);
}
