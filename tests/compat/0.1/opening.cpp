// Profiles, options, probing and the simulator's controls.

#include "machine.hpp"

TEST_CASE("the stored profile reads as it did") {
  using enum bc::Library;
  const bc::Profile expected{
      .consumer = "transcriber",
      .libraries = {cublas, cublas_lt, cudnn, nvrtc, nvjitlink, nccl, curand},
      .symbols = {bc::RequiredSymbol{.library = "driver", .symbol = "cuGraphLaunch"}},
      .search_folders = {stored("files/lib")},
      .engine = bc::Engine::vendor,
      .images = bc::ImagePolicy{.same_major_cubin = false, .jit = true, .outside = false},
      .declared_libraries = {"cufft"}};
  CHECK(bc::Profile::from_file(stored("files/profile.json")) == expected);
  CHECK_KIND(invalid_profile, bc::Profile::from_file(stored("files/shapes.json")));
  CHECK_KIND(io, bc::Profile::from_file(stored("files/absent.json")));
}

TEST_CASE("the stock profiles") {
  for (const bc::Library library : bc::all_libraries()) {
    CHECK(bc::Profile::with_libraries().allows(library));
    CHECK_FALSE(bc::Profile::driver_only().allows(library));
  }
  CHECK_FALSE(bc::Profile::strict().images.jit);
  CHECK_EQ(to_string(bc::Profile::strict().engine), "builtin");
  CHECK_EQ(to_string(bc::Library::cublas_lt), "cublasLt");
}

TEST_CASE("options come from these variables") {
  const std::vector<std::pair<const char*, const char*>> variables{
      {"BARECUDA_DRIVER", "/a/driver.so"}, {"BARECUDA_CUDNN", "/a/cudnn.so"},
      {"BARECUDA_TIER", "sm80"},           {"BARECUDA_FORCE_JIT", "1"},
      {"BARECUDA_SLEEPING_WAITS", "1"},    {"BARECUDA_TRACE", "wait,time,allocations,poison"},
      {"BARECUDA_PLAIN_MEMORY", "1"}};
  for (const auto& [name, value] : variables) ::setenv(name, value, 1);
  const bc::Options options = bc::Options::from_environment();
  for (const auto& variable : variables) ::unsetenv(variable.first);

  CHECK(options.driver_path == "/a/driver.so");
  CHECK(std::ranges::any_of(options.library_paths, [](const bc::LibraryPath& given) {
    return given.library == bc::Library::cudnn && given.path == "/a/cudnn.so";
  }));
  CHECK(options.tier_limit == bc::Tier::sm80);
  CHECK((options.force_jit && options.sleeping_waits && options.plain_memory));
  const bc::Tracing& tracing = options.tracing;
  CHECK((tracing.wait_after_launch && tracing.time_work && tracing.allocations && tracing.poison_memory));
}

TEST_CASE("probing gives what opening would") {
  const bc::testing::Simulator simulator(hopper(), BARECUDA_SIMULATOR_PATH);
  const bc::Diagnosis found = bc::probe(simulator.options());
  REQUIRE(found);
  CHECK_FALSE(found.error);
  CHECK_EQ(found.driver->provider, "simulator");
  CHECK_EQ(found.devices.at(0).name, "Compat GPU");
  CHECK(found.usable == std::vector{0});
  CHECK(bc::Runtime<CompatKernels>::probe(bc::Profile::driver_only(), simulator.options()));

  const bc::Diagnosis strict = bc::Runtime<CompatKernels>::probe(bc::Profile::strict(), simulator.options());
  CHECK_FALSE(strict);
  CHECK_EQ(
      kind_thrown([&] { bc::Runtime<CompatKernels>::open(0, bc::Profile::strict(), simulator.options()); }),
      to_string(strict.error.value().kind()));
  CHECK_KIND(no_device, bc::Gpu::open(1, bc::Profile::driver_only(), simulator.options()));
  const bc::Gpu gpu = bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options());
  CHECK_KIND(forbidden, gpu.prepare(bc::Library::cudnn));
}

TEST_CASE_FIXTURE(Machine, "a Gpu describes itself") {
  const bc::DriverInfo& driver = gpu.driver();
  CHECK(fs::equivalent(driver.path, gpu.options().driver_path));
  CHECK(driver.cuda == bc::Version{13, 0});
  CHECK(driver.release == bc::DriverRelease(580, 105, 8));
  CHECK(gpu.profile() == bc::Profile::with_libraries());

  const bc::DeviceInfo& info = gpu.info();
  CHECK((info.ordinal == 0 && info.sm_count == 4 && info.capability == bc::ComputeCapability{9, 0}));
  CHECK_EQ(info.memory_bytes, std::size_t{1} << 30U);
  CHECK((info.l2_bytes > 0 && info.shared_bytes_per_sm >= info.shared_bytes_per_block));
  CHECK((info.threads_per_block == 1024 && info.threads_per_sm >= 1024));
  CHECK((info.max_grid[1] == 65535 && info.max_block[0] == 1024));
  CHECK((info.memory_pools && info.cooperative_launch && info.clusters));

  const bc::LibraryInfo library = gpu.prepare(bc::Library::cudnn);
  CHECK(fs::exists(library.path));
  CHECK_GE(library.version.major, 9);
}

TEST_CASE("the simulator fails a call on request, and counts what is out") {
  const bc::testing::Simulator simulator;
  simulator.fail("cuInit", 100, 0);
  CHECK_KIND(no_device, bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options()));
  CHECK_FALSE(simulator.cancel_failures());
  CHECK_GE(simulator.calls(), simulator.calls("cuInit"));
  {
    const bc::Gpu gpu = bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options());
    const Tensor x = Tensor::zeros(gpu, {4});
    CHECK_GT(simulator.census().device_bytes, 0);
  }
  CHECK(simulator.census() ==
        bc::testing::Census{.device_bytes = 0, .pinned_bytes = 0, .handles = 0, .capturing_streams = 0});
}
