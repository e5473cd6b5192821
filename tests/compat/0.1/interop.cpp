// Weights, other frameworks and other libraries.

#include <barecuda/borrow.hpp>
#include <barecuda/communicator.hpp>
#include <barecuda/compile.hpp>
#include <barecuda/declared_library.hpp>
#include <barecuda/random.hpp>
#include <barecuda/raw/dlpack.hpp>

#include <fstream>

#include "machine.hpp"

namespace {

// clang-format off
#define OWN_FUNCTIONS(X) \
  X(driver_version, cuDriverGetVersion, required, int, (int*)) \
  X(absent, noSuchFunction, optional, void, ())
// clang-format on
struct OwnTable {
  BARECUDA_RAW_TABLE(OWN_FUNCTIONS)
};

fs::path write_weights(const Folder& folder) {
  const std::string header =
      R"({"__metadata__":{"by":"me"},"w":{"dtype":"F16","shape":[2],"data_offsets":[0,4]}})";
  const std::uint64_t length = header.size();
  const std::array values{bc::Half(1.0F), bc::Half(2.0F)};
  std::ofstream file(folder.path / "w.safetensors", std::ios::binary);
  file.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
  file.write(reinterpret_cast<const char*>(values.data()), sizeof values);
  return folder.path / "w.safetensors";
}

}  // namespace

TEST_CASE_FIXTURE(Machine, "safetensors") {
  const Folder folder;
  const bc::Safetensors file = bc::Safetensors::open(write_weights(folder));
  const bc::StoredTensor& info = file.info(file.tensors()[0].name);
  CHECK((info.type_name == "F16" && info.dtype == bc::DType::f16 && info.shape == bc::Shape{2}));
  CHECK((file.contains("w") && file.metadata().at("by") == "me" && file.bytes("w").size() == 4));
  CHECK(file.read<float>("w", bc::Convert::floats) == Floats{1, 2});
  CHECK(file.upload<bc::Half>(gpu, "w").download(gpu) == file.read<bc::Half>("w"));

  const Tensor matrix = Tensor::zeros(gpu, {2, 2});
  file.upload_into(gpu, "w", matrix.select(1, 1), bc::Convert::floats);
  CHECK(matrix.download(gpu) == Floats{0, 1, 0, 2});
  CHECK_KIND(invalid_argument, file.upload<float>(gpu, "w", bc::Convert::never, bc::CallSite::here()));
  CHECK_KIND(missing_entry, file.info("v"));
  CHECK_KIND(invalid_file, bc::Safetensors::open(stored("files/shapes.json")));
}

TEST_CASE_FIXTURE(Machine, "borrowed memory and DLPack") {
  const Tensor x = upload({1, 2, 3, 4});
  bool released = false;
  bc::AnyView view = bc::borrow(gpu, bc::ForeignMemory{.data = x.data(),
                                                       .dtype = bc::DType::f32,
                                                       .shape = {2},
                                                       .strides = {2},
                                                       .read_only = true,
                                                       .release = [&] { released = true; }});
  CHECK(bc::TensorView<const float>(view).download(gpu) == Floats{1, 3});
  view = {};
  gpu.trim();
  CHECK(released);

  DLManagedTensorVersioned* lent = bc::to_dlpack(gpu, x.any().read_only());
  namespace dl = bc::raw::dlpack;
  const auto& managed = *reinterpret_cast<const dl::Managed*>(lent);
  CHECK((managed.major == 1 && managed.deleter != nullptr && managed.flags == dl::read_only_flag));
  const dl::Tensor& tensor = managed.tensor;
  CHECK((tensor.device_type == dl::DeviceType::cuda && tensor.device_id == 0 && tensor.rank == 1));
  CHECK(
      (tensor.shape[0] == 4 && tensor.strides[0] == 1 && tensor.data == x.data() && tensor.byte_offset == 0));
  CHECK(tensor.type == dl::Type{.code = dl::Code::floating, .bits = 32, .lanes = 1});
  CHECK(bc::from_dlpack(gpu, lent).data() == x.data());
  gpu.trim();  // Ends the loan, which holds the Gpu.
}

TEST_CASE_FIXTURE(Machine, "a group of one rank") {
  const bc::CommunicatorId id{.bytes = bc::CommunicatorId::create(gpu).bytes};
  const auto group = bc::Communicator::join(gpu, id, 0, 1, std::chrono::seconds(60));
  CHECK((group.rank() == 0 && group.size() == 1));
  const Tensor x = upload({3});
  const Tensor out = Tensor::zeros(gpu, {4, 1});
  using enum bc::Reduction;
  for (const bc::Reduction reduction : {sum, product, max, min, mean}) group.all_reduce(gpu, x, x, reduction);
  group.broadcast(gpu, x, 0);
  group.all_reduce(gpu, x, out.select(0, 0));
  group.all_gather(gpu, x, out.select(0, 1));
  group.reduce_scatter(gpu, x, out.select(0, 2), sum);
  group.exchange(gpu, x, 0, out.select(0, 3), 0);
  group.synchronize(gpu);
  CHECK(out.download(gpu) == Floats{3, 3, 3, 3});
  CHECK_KIND(invalid_argument, group.send(gpu, x, 1));
  CHECK_KIND(invalid_argument, group.receive(gpu, x, 1));
}

TEST_CASE_FIXTURE(Machine, "random fills") {
  const Tensor x = Tensor::zeros(gpu, {16});
  bc::fill_uniform(gpu, x, 1);
  CHECK(std::ranges::all_of(x.download(gpu), [](float value) { return value > 0 && value <= 1; }));
  bc::fill_normal(gpu, x, 1, 100, 0.5);
  CHECK(std::ranges::all_of(x.download(gpu), [](float value) { return value > 95 && value < 105; }));
  CHECK_KIND(capture, gpu.capture([&] { bc::fill_normal(gpu, x, 1); }));
}

TEST_CASE_FIXTURE(Machine, "compiling and linking, where NVRTC and nvJitLink are installed") {
  const Folder folder;
  using Output = bc::CompileOptions::Output;
  const bc::Code source{
      .name = "set.cu",
      .bytes = "#include \"a.h\"\nextern \"C\" __global__ void set(int* x) { *x = A + B; }"};
  bc::CompileOptions options{.output = Output::cubin,
                             .target = bc::Target{90},
                             .flags = {"-DB=2"},
                             .headers = {{"a.h", "#define A 1"}},
                             .include_folders = {stored("kernels")},
                             .cache_folder = folder.path};
  const bc::LinkOptions link_options{.target = bc::Target{90}, .flags = {"-O3"}, .cache_folder = folder.path};
  const bc::Gpu bare = bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options());
  CHECK_KIND(forbidden, bc::compile(bare, source));
  CHECK_KIND(forbidden, bc::link(bare, {source}));
  for (const bc::Library library : {bc::Library::nvrtc, bc::Library::nvjitlink}) {
    if (kind_thrown([&] { gpu.prepare(library); }) == "library_not_found") return;
  }

  CHECK_FALSE(bc::compile(gpu, source, options).from_cache);
  const bc::Compiled again = bc::compile(gpu, source, options);
  CHECK((again.from_cache && again.log.empty()));
  for (const Output output : {Output::ptx, Output::lto_ir}) {
    options.output = output;
    const bc::Code linked = bc::link(gpu, {bc::compile(gpu, source, options).code}, link_options).code;
    CHECK(bc::Module::from_bytes(gpu, linked.bytes, linked.name).info().entries ==
          std::vector<std::string>{"set"});
  }
}

TEST_CASE_FIXTURE(Machine, "a library that the application declares") {
  const bc::DeclaredLibrary library{
      .name = "own",
      .files = {bc::DeclaredLibrary::File{.soname = "libown.so.1", .oldest_driver = {12, 0}}},
      .path = simulator.options().driver_path};
  CHECK_KIND(forbidden, bc::load_library<OwnTable>(gpu, library));
  const bc::Gpu allowed = bc::Gpu::open(0, {.declared_libraries = {"own"}}, simulator.options());
  const auto table = bc::load_library<OwnTable>(allowed, library);
  int level = 0;
  CHECK((table.driver_version(&level) == 0 && level == 13000));
  CHECK((!table.absent && table.absent.address == nullptr && table.absent.need == bc::raw::Need::optional));
  CHECK_EQ(std::string_view(table.absent.name), "noSuchFunction");
}
