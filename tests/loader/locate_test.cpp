#include "loader/locate.hpp"

#include <barecuda/probe.hpp>

#include <algorithm>
#include <cstdlib>

#include "base/file.hpp"
#include "loader/driver.hpp"
#include "loader/libraries.hpp"
#include "loader/release.hpp"
#include "support/alone.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

using namespace barecuda;
using namespace barecuda::detail;
namespace fs = std::filesystem;

namespace {

fs::path stand_ins() { return test::binary_dir() / "tests/loader/stand-ins"; }

struct Installs {
  /// Copies the stand-ins whose names hold `pattern` into a folder, and returns it.
  [[nodiscard]] fs::path add(const fs::path& name, std::string_view pattern) const {
    fs::path folder = root.path() / name;
    fs::create_directories(folder);
    for (const auto& entry : fs::directory_iterator(stand_ins())) {
      if (entry.path().filename().native().find(pattern) != std::string::npos) fs::copy(entry.path(), folder);
    }
    return folder;
  }
  static fs::path found(Library library, const Paths& folders, Version driver = {13, 0},
                        const fs::path& given = {}) {
    return locate(library_spec(library), given, {.profile_folders = folders}, driver).path();
  }
  static fs::path loaded(const std::string& soname) {
    return SharedObject::already_loaded(soname).value().path();
  }

  test::TempDir root;
};

}  // namespace

TEST_CASE("the search order is the documented one, and never the current directory") {
  const SearchPlaces places{.profile_folders = {"/profile"},
                            .program_folder = "/app/bin",
                            .environments = {"/venv"},
                            .site_packages = {"/venv/site"},
                            .loader_folders = {"", ".", "lib", "/ld", "/profile"},
                            .loader_cache = {"/other/libz.so.1", "/cached/libcudnn.so.9"},
                            .default_folders = {"/usr/lib"},
                            .toolkits = {"/cuda"}};
  CHECK(search_order(library_spec(Library::cudnn), places) ==
        Paths{"/profile", "/app/bin", "/app/lib", "/venv/site/nvidia/cudnn/lib", "/venv/site/nvidia/cu13/lib",
              "/venv/lib", "/ld", "/cached", "/usr/lib", "/usr/lib/wsl/lib", "/run/opengl-driver/lib",
              "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib", "/cuda/lib64"});
  const Paths for_driver = search_order(driver_spec(), {});
  CHECK_EQ(std::ranges::count(for_driver, "/usr/lib/wsl/lib") +
               std::ranges::count(for_driver, "/run/opengl-driver/lib"),
           2);
}

TEST_CASE("the system loader's cache is read, whole or cut") {
  const std::string cache = read_file("/etc/ld.so.cache");
  const Paths files = parse_loader_cache(cache);
  CHECK(std::ranges::any_of(files, [](const fs::path& file) { return file.filename() == "libc.so.6"; }));
  for (std::size_t size = 0; size < 200; size += 7)
    CHECK_LE(parse_loader_cache(std::string_view(cache).substr(0, size)).size(), size / 24);
}

TEST_CASE_FIXTURE(Installs, "a versioned file alone is found, in the major that the driver allows") {
  if (test::ran_alone()) return;
  const fs::path newer = add("newer", ".so.13");
  CHECK_REFUSED(found(Library::cublas, {newer}, {12, 8}), driver_too_old, "libcublas.so.13",
                "driver for CUDA 13.0", "12.8");
  const fs::path both = add("both", "libcublas");
  CHECK_EQ(found(Library::cublas, {newer, both}, {12, 8}), both / "libcublas.so.12");
  CHECK_EQ(loaded("libcublasLt.so.12"), both / "libcublasLt.so.12");
}

TEST_CASE_FIXTURE(Installs, "a cuBLASLt already in the process decides which cuBLAS is used") {
  if (test::ran_alone()) return;
  const fs::path first = add("first", ".so.13");
  const fs::path second = add("second", ".so.13");
  SharedObject::open(second / "libcublasLt.so.13");
  CHECK_REFUSED(found(Library::cublas, {}, {13, 0}, first / "libcublas.so.13"), library_mismatch,
                first.native(), second.native());
  CHECK_EQ(found(Library::cublas, {first}), second / "libcublas.so.13");
}

TEST_CASE_FIXTURE(Installs, "wheels in the active environment are found, parts included") {
  if (test::ran_alone()) return;
  const fs::path cudnn = add("venv/lib/python3.12/site-packages/nvidia/cudnn/lib", "libcudnn");
  const fs::path cublas = add("venv/lib/python3.12/site-packages/nvidia/cu13/lib", ".so.13");
  test::set_variable("VIRTUAL_ENV", (root.path() / "venv").string());
  const auto places = SearchPlaces::of_this_process({});
  CHECK_EQ(locate(library_spec(Library::cudnn), {}, places, {13, 0}).path(), cudnn / "libcudnn.so.9");
  CHECK_EQ(loaded("libcudnn_heuristic.so.9").parent_path(), cudnn);
  CHECK_EQ(locate(library_spec(Library::cublas), {}, places, {13, 0}).path().parent_path(), cublas);
}

TEST_CASE_FIXTURE(Installs, "the CUDA 12 wheel of cuBLAS is found in a conda environment") {
  if (test::ran_alone()) return;
  const fs::path wheel = add("conda/lib/python3.10/site-packages/nvidia/cublas/lib", ".so.12");
  test::set_variable("VIRTUAL_ENV", std::nullopt);
  test::set_variable("CONDA_PREFIX", (root.path() / "conda").string());
  CHECK_EQ(locate(library_spec(Library::cublas), {}, SearchPlaces::of_this_process({}), {12, 8}).path(),
           wheel / "libcublas.so.12");
  CHECK_EQ(loaded("libcublasLt.so.12").parent_path(), wheel);
}

TEST_CASE_FIXTURE(Installs, "cuDNN's parts must all be there, from one install") {
  if (test::ran_alone()) return;
  const fs::path partial = add("partial", "libcudnn");
  const fs::path whole = add("whole", "libcudnn");
  fs::remove(partial / "libcudnn_heuristic.so.9");
  CHECK_REFUSED(found(Library::cudnn, {partial, whole}), library_not_found, partial.native(),
                "libcudnn_heuristic.so.9");
  CHECK_FALSE(SharedObject::already_loaded("libcudnn_graph.so.9").has_value());

  const fs::path stray = add("stray", "libcudnn_graph");
  SharedObject::open(stray / "libcudnn_graph.so.9");
  CHECK_REFUSED(found(Library::cudnn, {whole}), library_mismatch, (whole / "libcudnn.so.9").native(),
                (stray / "libcudnn_graph.so.9").native());
}

TEST_CASE_FIXTURE(Installs, "a part that a later cuDNN adds is pinned too, wherever its links lead") {
  if (test::ran_alone()) return;
  const fs::path real = add("real", "libcudnn");
  const fs::path links =
      root.write("links/libcudnn_ops_infer.so.8", "of another major version").parent_path();
  fs::create_symlink(real / "libcudnn.so.9", links / "libcudnn.so.9");
  fs::create_symlink("absent", real / "libcudnn_dangling.so.9");
  found(Library::cudnn, {links});
  CHECK_EQ(loaded("libcudnn_future.so.9").parent_path(), real);
}

TEST_CASE_FIXTURE(Installs, "a later cuDNN's part from another install is refused") {
  if (test::ran_alone()) return;
  SharedObject::open(add("stray", "libcudnn_future") / "libcudnn_future.so.9");
  CHECK_REFUSED(found(Library::cudnn, {add("whole", "libcudnn")}), library_mismatch,
                "stray/libcudnn_future.so.9");
}

TEST_CASE_FIXTURE(Installs, "a failure lists what was tried, and a bad file is never passed over") {
  if (test::ran_alone()) return;
  CHECK_REFUSED(found(Library::cublas_lt, {"/one", "/two"}), library_not_found,
                "libcublasLt.so.13 or libcublasLt.so.12", "/one, /two");
  const fs::path good = add("good", ".so.13");
  CHECK_REFUSED(found(Library::cublas_lt, {good}, {13, 0}, "/absent.so"), library_not_found, "/absent.so",
                "not a file");
  const fs::path bad = root.write("bad/libcublasLt.so.13", "not a library");
  CHECK_REFUSED(found(Library::cublas_lt, {bad.parent_path(), good}), library_not_found, "cannot load",
                bad.native());

  const fs::path narrow = root.write("i386/libcublasLt.so.13", "\177ELF\1 for another machine");
  CHECK_EQ(found(Library::cublas_lt, {narrow.parent_path(), good}).parent_path(), good);
}

TEST_CASE_FIXTURE(Installs,
                  "a driver needs only the required exports, and one error lists all that are missing") {
  if (test::ran_alone()) return;
  CHECK_REFUSED(load_driver({}, {.driver_path = stand_ins() / "libcudnn.so.9"}), missing_symbol,
                "cuInit, cuDriverGetVersion", "cuLaunchKernel");

  const fs::path folder = add("driver", "libcuda.");
  fs::rename(folder / "libcuda.so.1", folder / "libcuda.so.580.105.08");
  fs::create_symlink("libcuda.so.580.105.08", folder / "libcuda.so.1");
  const LoadedDriver driver = load_driver({.search_folders = {folder}}, {});
  CHECK_FALSE(driver.api.graph_launch);
  CHECK_EQ(driver.info.provider, "nvidia");
  CHECK_EQ(to_string(driver.info.release), "580.105.08");
}

TEST_CASE("with no driver anywhere, probe says so") {
  if (test::ran_alone()) return;
  const Diagnosis diagnosis = probe();
  if (diagnosis.driver) return test::skip("this machine has a driver");
  CHECK(diagnosis.error->kind() == ErrorKind::no_driver);
  CHECK(diagnosis.error->is_device_unavailable());
  CHECK_NE(std::string(diagnosis.error->what()).find("/usr/lib/wsl/lib"), std::string::npos);
}

TEST_CASE("a release is the same from a file name and from the kernel") {
  const auto reported = release_in_kernel_report(
      "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build\nGCC version:  gcc "
      "version 112.3.0");
  CHECK(reported == DriverRelease(580, 178, 4));
  CHECK(release_in_file_name("libcuda.so.580.178.04") == reported);
  CHECK_FALSE(release_in_file_name("libcuda.so.1.1").known());
}

TEST_CASE_FIXTURE(Installs,
                  "a driver that names no release gets one that follows its file, and can be stored") {
  const std::string content(100000, 'x');
  const auto release_of = [&](const fs::path& name, const std::string& bytes) {
    return release_from_content(root.write(name / "libcuda.so.1.1", bytes), {13, 1});
  };
  const DriverRelease release = release_of("a", content);
  CHECK_EQ(release.parts()[0], 13010);
  CHECK(DriverRelease::parse(to_string(release)) == release);
  CHECK(release_of("copy", content) == release);
  CHECK(release_of("longer", content + 'x') != release);
  CHECK(release_of("rebuilt", 'y' + content.substr(1)) != release);
  CHECK(find_release(root.path() / "a/libcuda.so.1.1", {13, 1}).known());
}
