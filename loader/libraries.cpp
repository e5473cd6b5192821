#include "loader/libraries.hpp"

#include <barecuda/device_info.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/os/system.hpp"
#include "base/policy.hpp"
#include "loader/locate.hpp"
#include "loader/symbols.hpp"

namespace barecuda::detail {
namespace {

/// A library's file. On Windows the compilers carry a CUDA version that no longer changes within a major.
std::string file_name(std::string_view name, int major) {
  if (!os::is_windows) return cat("lib", name, ".so.", major);
  const bool compiler = name == "nvrtc" || name == "nvJitLink";
  return cat(name, name == "nvJitLink" ? "_" : "64_", major, compiler ? "0_0" : "", ".dll");
}

/// The CUDA 13 and CUDA 12 builds of a toolkit library.
std::vector<LibraryMajor> toolkit_majors(std::string_view name, std::string_view part = {},
                                         std::string_view prefix = {}) {
  std::vector<LibraryMajor> majors;
  for (const int cuda : {13, 12}) {
    LibraryMajor& major =
        majors.emplace_back(LibraryMajor{.file = file_name(name, cuda), .oldest_driver = {cuda}});
    if (!part.empty()) major.parts = {file_name(part, cuda)};
    if (!prefix.empty())
      major.part_prefix = os::is_windows ? cat(prefix, "64_", cuda) : file_name(prefix, cuda) + '.';
  }
  return majors;
}

Version library_version(Library library, const SharedObject& object) {
  Version version;
  if (library == Library::nvrtc || library == Library::nvjitlink) {
    if (auto* get = object.find<int(int*, int*)>(cat(library, "Version").c_str()))
      get(&version.major, &version.minor);
  } else if (library == Library::nccl) {
    int code = 0;
    if (auto* get = object.find<int(int*)>("ncclGetVersion")) get(&code);
    version = {code / 10000, code / 100 % 100, code % 100};
  } else if (library == Library::cupti) {
    std::uint32_t code = 0;  // CUDA 13's is spelled like NCCL's; before that it counted the API's revisions.
    if (auto* get = object.find<int(std::uint32_t*)>("cuptiGetVersion")) get(&code);
    const auto number = static_cast<int>(code);
    version = number < 10000 ? Version{number} : Version{number / 10000, number / 100 % 100, number % 100};
  } else if (auto* get = object.find<int(int, int*)>(cat(library, "GetProperty").c_str())) {
    get(0, &version.major);
    get(1, &version.minor);
    get(2, &version.patch);
  }
  return version;
}

std::filesystem::path explicit_file(Library library, const DriverInfo& driver, const Options& options) {
  const auto given = std::ranges::find(options.library_paths, library, &LibraryPath::library);
  if (given != options.library_paths.end()) return given->path;
  // The compilers never touch a device, so the real ones serve the simulator too.
  if (driver.provider == "nvidia" || library == Library::nvrtc || library == Library::nvjitlink) return {};
  auto stand_in =
      driver.path.parent_path() / cat("libbarecuda-sim-", fold(to_string(library)), os::library_extension);
  if (!std::filesystem::exists(stand_in))
    fail(ErrorKind::library_not_found, "the simulator has no ", library, " (", stand_in, ')');
  return stand_in;
}

/// cuDNN opens the cuBLASLt of the CUDA major that it was built for, by name. Loading it first settles which.
void settle_cudnn_dependencies(const SharedObject& cudnn, const DriverInfo& driver, SearchPlaces places,
                               const Options& options) {
  auto* built_for = cudnn.find<std::size_t()>("cudnnGetCudartVersion");
  if (built_for == nullptr || driver.provider != "nvidia") return;
  const int cuda = static_cast<int>(built_for() / 1000);
  if (cuda > driver.cuda.major) refuse_too_new(cudnn.path(), {cuda}, driver.cuda);
  LibrarySpec spec = library_spec(Library::cublas_lt);
  spec.majors = {{.file = file_name("cublasLt", cuda)}};
  const auto folder = cudnn.path().parent_path();
  const auto wheels = folder.parent_path().parent_path();
  places.profile_folders.insert(places.profile_folders.end(),
                                {folder, wheels / "cublas" / (os::is_windows ? "bin" : "lib"),
                                 wheels / "cu13" / (os::is_windows ? "bin/x86_64" : "lib")});
  locate(spec, explicit_file(Library::cublas_lt, driver, options), places, driver.cuda);
}

}  // namespace

LibrarySpec library_spec(Library library) {
  LibrarySpec spec{.name = std::string(to_string(library))};
  spec.wheel = fold(spec.name);
  switch (library) {
    case Library::cublas: spec.majors = toolkit_majors("cublas", "cublasLt"); break;
    case Library::cublas_lt:
      spec.majors = toolkit_majors("cublasLt");
      spec.wheel = "cublas";
      break;
    case Library::cudnn:
      spec.majors = {{.file = file_name("cudnn", 9),
                      .family_prefix = os::is_windows ? "cudnn_" : "libcudnn_",
                      .family_suffix = os::is_windows ? "64_9.dll" : ".so.9"}};
      for (const char* part :
           {"graph", "ops", "cnn", "engines_precompiled", "engines_runtime_compiled", "heuristic"}) {
        spec.majors[0].parts.push_back(file_name(cat("cudnn_", part), 9));
      }
      break;
    case Library::nvrtc:
      spec.majors = toolkit_majors("nvrtc", {}, "nvrtc-builtins");
      spec.wheel = "cuda_nvrtc";
      break;
    case Library::nvjitlink: spec.majors = toolkit_majors("nvJitLink"); break;
    case Library::nccl:
      spec.advice = "NVIDIA makes it only for Linux, so run there or under WSL";
      if (os::is_windows) return spec;
      spec.majors = {{.file = file_name("nccl", 2)}};
      break;
    case Library::curand: spec.majors = {{.file = file_name("curand", 10)}}; break;
    case Library::cupti:
      spec.advice = "its name changes with each release, so give its path in Options::library_paths";
      if (os::is_windows) return spec;
      spec.majors = toolkit_majors("cupti");
      spec.wheel = "cuda_cupti";
      spec.toolkit_folder = "extras/CUPTI/lib64";
      break;
    case Library::nvtx:
      spec.majors = {{.file = os::is_windows ? "nvtx3interop.dll" : file_name("nvtx3interop", 1)},
                     {.file = file_name("nvToolsExt", 1)}};
      break;
  }
  spec.advice =
      cat("install ", spec.name, os::is_windows ? " (NVIDIA's installer" : " (NVIDIA's system package",
          ", or its wheel in the active environment), "
          "or add its folder to the profile's search_folders");
  return spec;
}

LoadedLibrary load_library(Library library, const DriverInfo& driver, const Profile& profile,
                           const Options& options) {
  require_allowed(profile, library);
  const auto places = SearchPlaces::of_this_process(profile.search_folders);
  const SharedObject object =
      locate(library_spec(library), explicit_file(library, driver, options), places, driver.cuda);

  SymbolNames symbols = required_symbols(library);
  for (const RequiredSymbol& extra : profile.symbols) {
    if (library_named(extra.library) == library) symbols.push_back(extra.symbol);
  }
  object.preflight(symbols);
  if (library == Library::cudnn) settle_cudnn_dependencies(object, driver, places, options);
  const Version version = library_version(library, object);
  // cuRAND kept its SONAME for CUDA 13, whose first is 10.4.
  if (library == Library::curand && version >= Version{10, 4} && driver.cuda.major < 13)
    refuse_too_new(object.path(), {13}, driver.cuda);
  return {object, {.path = object.path(), .version = version}};
}

}  // namespace barecuda::detail
