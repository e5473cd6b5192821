#include <algorithm>

#include "docs/examples/fft/cufft.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

// clang-format off
#define WISHFUL_FUNCTIONS(X) \
  X(create, cufftCreate, required, int, (int*)) \
  X(first, cufftFirstWish, required, int, ()) \
  X(second, cufftSecondWish, required, int, ())
#define MODEST_FUNCTIONS(X) \
  X(first, cufftFirstWish, optional, int, ()) \
  X(create, cufftCreate, required, int, (int*))
// clang-format on
struct Wishful {
  BARECUDA_RAW_TABLE(WISHFUL_FUNCTIONS)
};
struct Modest {
  BARECUDA_RAW_TABLE(MODEST_FUNCTIONS)
};

DeclaredLibrary cufft_here() {
  DeclaredLibrary library = cufft_library();
  if (!on_gpu()) library.path = STAND_IN_CUFFT;
  return library;
}

TEST_CASE("a declared library's calls are ordered and captured like any other work") {
  const Rig rig;
  const Gpu gpu = rig.open({.declared_libraries = {"cuFFT"}});
  const Fft fft(gpu, load_library<Cufft>(gpu, cufft_here()), 4);
  const auto signal = DeviceTensor<Fft::Complex>::upload(gpu, std::vector<Fft::Complex>{1, 2, 3, 4});
  const auto is_near = [&](const std::vector<Fft::Complex>& expected) {
    return std::ranges::equal(signal.download(gpu), expected,
                              [](auto a, auto b) { return std::abs(a - b) < 1e-5F; });
  };

  fft.forward(Stream::create(gpu), signal);
  CHECK(is_near({10, {-2, 2}, -2, {-2, -2}}));
  gpu.capture([&] { fft.forward(gpu, signal); }).launch(gpu);
  CHECK(is_near({4, 16, 12, 8}));
}

TEST_CASE("a declared library is preflighted") {
  const Rig rig;
  const Gpu gpu = rig.open({.declared_libraries = {"cufft"}});
  CHECK_REFUSED(load_library<Wishful>(gpu, cufft_here()), missing_symbol, "cufftFirstWish",
                "cufftSecondWish");
  const auto modest = load_library<Modest>(gpu, cufft_here());
  CHECK(modest.create);
  CHECK_FALSE(modest.first);

  const TempDir folder;
  const auto file =
      folder.write("p.json", R"({"declared_libraries": ["cufft"], "symbols": {"cufft": ["cufftExtra"]}})");
  CHECK_REFUSED(load_library<Modest>(rig.open(Profile::from_file(file)), cufft_here()), missing_symbol,
                "cufftExtra");
}

TEST_CASE("a declared library needs the profile's leave, before any file is looked up") {
  const Rig rig;
  const DeclaredLibrary absent{.name = "cufft", .path = "/no/such/file"};
  for (const Profile& profile : {Profile::driver_only(), Profile::with_libraries()}) {
    CHECK_REFUSED(load_library<Modest>(rig.open(profile), absent), forbidden, "cufft", "declared_libraries");
  }
  CHECK_REFUSED((load_library<Modest>(rig.open(), {.name = "cublas", .path = absent.path})), forbidden,
                "cublas");
  CHECK_REFUSED((rig.open({.declared_libraries = {"nccl"}})), invalid_profile, "list it under libraries");

  const Gpu gpu = rig.open({.declared_libraries = {"cufft"}});
  CHECK_REFUSED(load_library<Modest>(gpu, absent), library_not_found, "/no/such/file");
  CHECK_REFUSED(load_library<Modest>(gpu, {.name = "cufft"}), invalid_argument, "lists no file");
  CHECK_REFUSED((load_library<Modest>(gpu, {"cufft", {{"./libcufft.so"}}})), invalid_argument,
                "DeclaredLibrary::path");
  CHECK_REFUSED((load_library<Modest>(gpu, {"cufft", {{"libcufft.so.0"}}})), library_not_found,
                on_gpu() ? "libcufft.so.0 was not found" : "the simulator has no cufft");
}

}  // namespace
}  // namespace barecuda::test
