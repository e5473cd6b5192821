// Images, modules and launches, from the stored kernel project.

#include <barecuda/testing/tensor_map.hpp>

#include <fstream>
#include <iterator>

#include "fewer_tiers.hpp"
#include "hollow_kernels.hpp"
#include "machine.hpp"

TEST_CASE_FIXTURE(Machine, "an area resolves to one identity") {
  const bc::ArtifactId id = gpu.resolve(CompatKernels::vectors);
  CHECK(id == bc::ArtifactId{.area = "vectors",
                             .tier = bc::Tier::sm90,
                             .format = bc::ImageFormat::cubin,
                             .target = {90},
                             .sha256 = id.sha256});
  CHECK_EQ(to_string(id), "vectors/sm90 cubin sm_90 " + id.sha256.substr(0, 12));
  CHECK_EQ(to_string(bc::ImageFormat::fatbin), "fatbin");

  const bc::ModuleInfo info = gpu.load(id).info();
  CHECK((info.id == id && !info.jit && info.load_time >= std::chrono::seconds(0)));
  CHECK_EQ(std::ranges::count(info.entries, "scale"), 1);

  const std::vector<bc::ArtifactId> all = bc::Runtime<CompatKernels>::artifacts(CompatKernels::vectors);
  REQUIRE_EQ(all.size(), 4);
  CHECK_KIND(identity_conflict,
             gpu.load(*std::ranges::find(all, bc::ImageFormat::ptx, &bc::ArtifactId::format)));
}

TEST_CASE_FIXTURE(Machine, "options and the build narrow the choice") {
  const bc::Options options{.driver_path = simulator.options().driver_path,
                            .library_paths = {},
                            .tier_limit = bc::Tier::sm75,
                            .force_jit = true,
                            .sleeping_waits = true};
  const auto narrowed = bc::Runtime<CompatKernels>::open(0, bc::Profile::driver_only(), options);
  const bc::ModuleInfo info = narrowed.load(CompatKernels::vectors).info();
  CHECK((info.id.tier == bc::Tier::sm75 && info.jit));

  const bc::Runtime<compat::Fewer> fewer(gpu);
  CHECK_EQ(fewer.artifacts(compat::Fewer::vectors).size(), 2);
  CHECK(bc::Runtime<HollowKernels>::artifacts(HollowKernels::vectors).empty());
}

TEST_CASE_FIXTURE(Machine, "outside images load from files and bytes") {
  const fs::path file = stored("kernels/images/vectors.sm90.sm_90.cubin");
  CHECK_EQ(bc::Module::from_file(gpu, file).info().id.sha256, module.info().id.sha256);

  std::ifstream input(stored("kernels/foreign.ptx"));
  const std::string text(std::istreambuf_iterator<char>(input), {});
  CHECK_EQ(bc::Module::from_bytes(gpu, text, "mine").info().id.area, "mine");
  CHECK(bc::Module::from_bytes(gpu, std::as_bytes(std::span(text))).info().jit);
  CHECK_KIND(invalid_image, bc::Module::from_bytes(gpu, "not an image"));
}

TEST_CASE_FIXTURE(Machine, "a kernel is checked, and describes itself") {
  CHECK_KIND(missing_entry, module.kernel<void()>("absent"));
  CHECK_KIND(signature_mismatch, module.kernel<void(float*)>("scale"));
  const bc::AnyKernel& any = scaler;
  const bc::KernelInfo& info = any.info();
  CHECK((info.name == "scale" && info.registers > 0 && info.max_threads >= 32));
  CHECK((info.static_shared_bytes == 0 && info.local_bytes == 0 && !info.dependent_launch));
  CHECK_EQ(any.resident_blocks(32, 0), 4 * any.occupancy({32, 1, 1}, 0));
  CHECK_GT(any.resident_clusters({.block = 32, .cluster = 2}), 0);
}

TEST_CASE_FIXTURE(Machine, "the geometry reaches the kernel") {
  bc::testing::Grid seen;
  simulator.define<decltype(add_pair)>("add_pair", [&](const bc::testing::Grid& grid, float* out, Pair pair) {
    seen = grid;
    *out = *pair.first + *pair.second;
  });
  const auto add = module.kernel<decltype(add_pair)>("add_pair");
  const Tensor x = upload({1, 2});
  const Tensor sum = upload({0});
  const bc::Dim3 grid{4, std::size_t{2}};
  const Pair pair{x.data(), x.data() + 1};
  add.launch(gpu,
             bc::Launch{.grid = grid,
                        .block = {8, 2, 2},
                        .shared_bytes = 64 << 10,
                        .cluster = 2,
                        .cooperative = false,
                        .uses = {bc::reads(x)}},
             sum, pair);
  CHECK(sum.download(gpu) == Floats{3});
  CHECK((seen.blocks == std::array{4U, 2U, 1U} && seen.threads == std::array{8U, 2U, 2U}));
  CHECK((seen.shared_bytes == 65536 && seen.cluster[0] == 2));
  CHECK(std::cmp_equal(seen.block_count(), grid.x * grid.y * grid.z));
  CHECK_KIND(invalid_argument, add.launch(gpu, {.grid = 1 << 20, .cooperative = true}, sum, pair));
}

TEST_CASE_FIXTURE(Machine, "each form of argument") {
  const Tensor x = upload({1, 2, 3, 4});
  const bc::TensorView<float> odd = x.slice(0, 1, 4, 2);
  scaler.launch(gpu, {}, bc::strided(odd), bc::strided(odd.any()), 10, bc::Extent(1));
  scaler.launch(gpu, {}, x.any(), bc::raw_pointer(x.data()), 0.5, 1U);
  scaler.launch(gpu, {}, x, nullptr, 1.0F, 0);
  CHECK(x.download(gpu) == Floats{0.5, 20, 3, 4});
  CHECK_KIND(invalid_argument, scaler.launch(gpu, {}, odd, x, 1, 1));
  CHECK_KIND(invalid_argument, scaler.launch(gpu, {}, x, x, 1, std::int64_t{1} << 40U));

  using Length = void(std::uint64_t*, bc::Slice<const float>);
  simulator.define<Length>("length",
                           [](const bc::testing::Grid&, std::uint64_t* out, bc::Slice<const float> values) {
                             *out = values.data != nullptr ? values.size : 0;
                           });
  const auto length = bc::DeviceTensor<std::uint64_t>::zeros(gpu, {1});
  gpu.load(CompatKernels::foreign).kernel<Length>("length").launch(gpu, {}, length, x);
  CHECK_EQ(length.download(gpu)[0], 4);
}

TEST_CASE_FIXTURE(Machine, "globals and grid sizes on the device") {
  const bc::TensorView<int> table = module.global<int>("table");
  table.fill(gpu, 9);
  CHECK(table.download(gpu) == std::vector{9, 9});

  const auto size =
      bc::DeviceTensor<bc::GridSize>::upload(gpu, std::array{bc::GridSize{.x = 2, .y = 3, .z = 4}});
  CHECK(size.reinterpret<unsigned>().download(gpu) == std::vector{2U, 3U, 4U});
}

TEST_CASE_FIXTURE(Machine, "a tensor map reaches the kernel") {
  using bc::testing::MappedTensor;
  MappedTensor seen;
  simulator.define<void(MappedTensor)>(
      "prefetch_map", [&](const bc::testing::Grid&, const MappedTensor& map) { seen = map; });
  const auto prefetch = module.kernel<void(bc::TensorMap<const float>)>("prefetch_map");
  const Tensor x = Tensor::zeros(gpu, {4, 16});
  std::vector<int> swizzles;
  using enum bc::Swizzle;
  for (const bc::Swizzle swizzle : {none, bytes32, bytes64, bytes128}) {
    const bc::TensorMap<const float> map(
        gpu, x, bc::TensorMapOptions{.box = {2, 8}, .swizzle = swizzle, .round_to_tf32 = true});
    const bc::AnyTensorMap& any = map;
    CHECK((any.view().data() == x.data() && any.bytes().size() == 128));
    prefetch.launch(gpu, {}, map);
    gpu.synchronize();
    swizzles.push_back(seen.swizzle_bytes);
  }
  CHECK(swizzles == std::vector{0, 32, 64, 128});
  CHECK((seen.extents[0] == 16 && seen.box[0] == 8 && seen.stride_bytes[1] == 64 && seen.round_to_tf32));
  CHECK(seen.find({1, 1}) == seen.data + 68);
}
