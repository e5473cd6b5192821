// The search on Windows. locate_test.cpp has the search on Linux, and the rules that the two share.

#include <barecuda/probe.hpp>

#include "base/os/library.hpp"
#include "loader/driver.hpp"
#include "loader/libraries.hpp"
#include "loader/locate.hpp"
#include "support/alone.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

namespace fs = std::filesystem;
using detail::Paths;
using detail::SearchPlaces;
using detail::SharedObject;

struct Installs {
  /// Copies the stand-ins whose names hold `pattern` into a folder, and returns it.
  [[nodiscard]] fs::path add(const fs::path& name, std::string_view pattern) const {
    fs::path folder = root.path() / name;
    fs::create_directories(folder);
    for (const auto& entry : fs::directory_iterator(binary_dir() / "tests/loader/stand-ins")) {
      if (entry.path().filename().string().find(pattern) != std::string::npos) fs::copy(entry.path(), folder);
    }
    return folder;
  }
  static fs::path found(Library library, Version driver = {13, 0}, const Paths& folders = {}) {
    return locate(detail::library_spec(library), {}, SearchPlaces::of_this_process(folders), driver).path();
  }
  static fs::path loaded(const std::string& name) {
    return SharedObject::already_loaded(name).value().path();
  }

  TempDir root;
};

TEST_CASE("the search order is the documented one, and the driver has only the system folder") {
  const SearchPlaces places{.profile_folders = {"C:/profile"},
                            .program_folder = "C:/app",
                            .environments = {"C:/conda"},
                            .site_packages = {"C:/site"},
                            .loader_folders = {".", "bin", "C:bin", "/bin", "D:/path", "C:/profile"},
                            .default_folders = {"C:/system"},
                            .toolkits = {"C:/cuda"}};
  CHECK(search_order(detail::library_spec(Library::cudnn), places) ==
        Paths{"C:/profile", "C:/app", "C:/site/nvidia/cudnn/bin", "C:/site/nvidia/cu13/bin/x86_64",
              "C:/site/torch/lib", "C:/conda/Library/bin", "C:/conda/Library/bin/x64", "D:/path", "C:/system",
              "C:/cuda/bin", "C:/cuda/bin/x64"});
  CHECK(search_order(detail::driver_spec(), places) == Paths{"C:/system"});
}

TEST_CASE("each library is sought under its Windows names") {
  const auto not_found = [](Library library) { locate(detail::library_spec(library), {}, {}, {13, 0}); };
  CHECK_REFUSED(not_found(Library::cublas), library_not_found, "cublas64_13.dll or cublas64_12.dll");
  CHECK_REFUSED(not_found(Library::nvrtc), library_not_found, "nvrtc64_130_0.dll or nvrtc64_120_0.dll");
  CHECK_REFUSED(not_found(Library::nvjitlink), library_not_found,
                "nvJitLink_130_0.dll or nvJitLink_120_0.dll");
  CHECK_REFUSED(not_found(Library::nccl), library_not_found, "only for Linux");
}

TEST_CASE_FIXTURE(Installs, "wheels are found with their parts, in a folder of any script") {
  if (ran_alone()) return;
  const fs::path cudnn = add("環境 é/Lib/site-packages/nvidia/cudnn/bin", "cudnn");
  const fs::path older = add("環境 é/Lib/site-packages/nvidia/cublas/bin", "64_12");
  set_variable("VIRTUAL_ENV", (root.path() / "環境 é").string());
  CHECK_EQ(found(Library::cudnn), cudnn / "cudnn64_9.dll");
  CHECK_EQ(loaded("cudnn_future64_9.dll").parent_path(), cudnn);
  CHECK_EQ(found(Library::cublas, {12, 8}), older / "cublas64_12.dll");
  CHECK_EQ(loaded("cublasLt64_12.dll").parent_path(), older);
}

TEST_CASE_FIXTURE(Installs, "conda, PATH and the toolkit are searched") {
  if (ran_alone()) return;
  set_variable("CONDA_PREFIX", add("conda/Library/bin", "cudnn").parent_path().parent_path().string());
  set_variable("CUDA_PATH", add("toolkit/bin/x64", "64_13").parent_path().parent_path().string());
  set_variable("PATH", ".;\"" + add("with;semicolon", "curand").string() + '"');
  CHECK_EQ(found(Library::cudnn), root.path() / "conda/Library/bin/cudnn64_9.dll");
  CHECK_EQ(found(Library::curand), root.path() / "with;semicolon/curand64_10.dll");
  CHECK_REFUSED(found(Library::cublas, {12, 8}), driver_too_old, "cublas64_13.dll");
  CHECK_EQ(found(Library::cublas), root.path() / "toolkit/bin/x64/cublas64_13.dll");
}

TEST_CASE_FIXTURE(Installs, "parts of two installs are refused, and so is a file that is no DLL") {
  if (ran_alone()) return;
  SharedObject::open(add("stray", "cudnn_graph") / "cudnn_graph64_9.dll");
  CHECK_REFUSED(found(Library::cudnn, {13, 0}, {add("whole", "cudnn")}), library_mismatch, "stray");
  const fs::path bad = root.write("bad/cublasLt64_13.dll", std::string(4096, 'x'));
  CHECK_REFUSED(found(Library::cublas_lt, {13, 0}, {bad.parent_path()}), library_not_found,
                "not a 64-bit DLL");
}

TEST_CASE_FIXTURE(Installs, "the current folder supplies no library, and none that a library imports") {
  if (ran_alone()) return;
  const fs::path here = add("here", ".dll");
  const fs::path simulators = fs::path(BARECUDA_SIMULATOR_PATH).parent_path();
  fs::copy(BARECUDA_SIMULATOR_PATH, here);
  fs::copy(simulators / "libbarecuda-sim-curand.dll", root.path());
  fs::current_path(here);
  set_variable("PATH", ".");
  set_variable("CUDA_PATH", std::nullopt);
  CHECK_REFUSED(found(Library::cublas), library_not_found, "was not found");
  CHECK_REFUSED(SharedObject::open(root.path() / "libbarecuda-sim-curand.dll"), library_not_found,
                "a DLL that it imports");
  fs::current_path(root.path().parent_path());
}

TEST_CASE_FIXTURE(Installs,
                  "no other folder supplies the driver, even once the process has loaded that copy") {
  if (ran_alone()) return;
  const fs::path planted = add("planted", "nvcuda");
  set_variable("PATH", planted.string());
  SharedObject::open(planted / "nvcuda.dll");
  const fs::path system = detail::os::library_folders().at(0);
  if (fs::exists(system / "nvcuda.dll")) {
    CHECK(fs::equivalent(detail::load_driver({.search_folders = {planted}}, {}).info.path.parent_path(),
                         system));
  } else {
    CHECK_REFUSED(detail::load_driver({.search_folders = {planted}}, {}), no_driver, "nvcuda.dll",
                  "display driver", system.string());
  }
}

TEST_CASE_FIXTURE(Installs, "a driver's release comes from its file's version") {
  if (ran_alone()) return;
  const detail::LoadedDriver driver =
      detail::load_driver({}, {.driver_path = add("given", "nvcuda") / "nvcuda.dll"});
  CHECK_EQ(to_string(driver.info.release), "560.94");
}

}  // namespace
}  // namespace barecuda::test
