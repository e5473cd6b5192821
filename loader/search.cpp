#include "loader/search.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/os/environment.hpp"
#include "base/os/library.hpp"
#include "base/os/process.hpp"
#include "base/os/system.hpp"

namespace barecuda::detail {
namespace fs = std::filesystem;
namespace {

bool is_default_folder(const fs::path& folder) {
  if (os::is_windows) return true;
  const fs::path base = path_text(folder).ends_with("-linux-gnu") ? folder.parent_path() : folder;
  return base == "/lib" || base == "/usr/lib" || base == "/lib64" || base == "/usr/lib64";
}

Paths site_packages_of(const fs::path& prefix) {
  if (os::is_windows) return {prefix / "Lib" / "site-packages"};
  Paths found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(prefix / "lib", absent)) {
    if (path_text(entry.path().filename()).starts_with("python3"))
      found.push_back(entry.path() / "site-packages");
  }
  std::ranges::sort(found);
  return found;
}

Paths linux_folders(const LibrarySpec& spec, const SearchPlaces& places) {
  Paths order;
  const auto add = [&](const fs::path& folder) { order.push_back(folder); };
  std::ranges::for_each(places.profile_folders, add);
  add(places.program_folder);
  add(places.program_folder.parent_path() / "lib");
  for (const fs::path& site : spec.wheel.empty() ? Paths() : places.site_packages) {
    add(site / "nvidia" / spec.wheel / "lib");
    add(site / "nvidia/cu13/lib");
  }
  for (const fs::path& prefix : places.environments) add(prefix / "lib");
  std::ranges::for_each(places.loader_folders, add);
  for (const fs::path& file : places.loader_cache) {
    const auto is_this = [&](const LibraryMajor& major) { return path_text(file).ends_with(major.file); };
    if (std::ranges::any_of(spec.majors, is_this)) add(file.parent_path());
  }
  std::ranges::for_each(places.default_folders, add);
  for (const char* known :
       {"/usr/lib/wsl/lib", "/run/opengl-driver/lib", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib"}) {
    add(known);
  }
  for (const fs::path& root : places.toolkits) {
    add(root / "lib64");
    if (!spec.toolkit_folder.empty()) add(root / spec.toolkit_folder);
  }
  return order;
}

/// CUDA 13 moved its DLLs one folder down, under a name that depends on how it was installed.
Paths windows_folders(const LibrarySpec& spec, const SearchPlaces& places) {
  Paths order = places.profile_folders;
  order.push_back(places.program_folder);
  for (const fs::path& site : spec.wheel.empty() ? Paths() : places.site_packages) {
    // PyTorch's wheel for Windows carries the libraries itself.
    order.insert(order.end(), {site / "nvidia" / spec.wheel / "bin",
                               site / "nvidia" / "cu13" / "bin" / "x86_64", site / "torch" / "lib"});
  }
  const auto add_bin = [&](const fs::path& root) {
    order.insert(order.end(), {root / "bin", root / "bin" / "x64"});
  };
  for (const fs::path& prefix : places.environments) add_bin(prefix / "Library");
  order.insert(order.end(), places.loader_folders.begin(), places.loader_folders.end());
  order.insert(order.end(), places.default_folders.begin(), places.default_folders.end());
  std::ranges::for_each(places.toolkits, add_bin);
  return order;
}

}  // namespace

Paths parse_loader_cache(std::string_view bytes) {
  // A 48-byte header with the count at 20; then 24-byte entries whose third word is the offset of a path.
  const std::size_t start = bytes.find("glibc-ld.so.cache1.1");
  if (start == std::string_view::npos || bytes.size() - start < 48) return {};
  bytes.remove_prefix(start);
  const auto word = [&](std::size_t at) {
    std::uint32_t value = 0;
    std::memcpy(&value, &bytes[at], sizeof value);
    return std::size_t{value};
  };
  Paths files;
  for (std::size_t i = 0; i < std::min(word(20), (bytes.size() - 48) / 24); ++i) {
    const std::string_view rest = bytes.substr(std::min(word(48 + 24 * i + 8), bytes.size()));
    files.emplace_back(rest.substr(0, rest.find('\0')));
  }
  return files;
}

SearchPlaces SearchPlaces::of_this_process(const Paths& profile_folders) {
  SearchPlaces places{.profile_folders = profile_folders,
                      .program_folder = os::program_path().parent_path(),
                      .loader_folders = os::paths_in_variable(os::is_windows ? "PATH" : "LD_LIBRARY_PATH")};
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    for (const fs::path& prefix : os::paths_in_variable(variable)) {
      places.environments.push_back(prefix);
      for (const fs::path& folder : site_packages_of(prefix)) places.site_packages.push_back(folder);
    }
  }
  for (const fs::path& folder : os::library_folders()) {
    (is_default_folder(folder) ? places.default_folders : places.loader_folders).push_back(folder);
  }
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    for (const fs::path& root : os::paths_in_variable(variable)) places.toolkits.push_back(root);
  }
  if (os::is_windows) return places;
  std::error_code unknown;
  if (const fs::path cache = "/etc/ld.so.cache"; fs::exists(cache, unknown)) {
    or_log([&] { places.loader_cache = parse_loader_cache(read_file(cache)); });
  }
  places.toolkits.insert(places.toolkits.end(), {"/usr/local/cuda", "/opt/cuda"});
  return places;
}

Paths search_order(const LibrarySpec& spec, const SearchPlaces& places) {
  if (spec.system_only) return places.default_folders;
  Paths order;
  for (const fs::path& folder : (os::is_windows ? windows_folders : linux_folders)(spec, places)) {
    if (folder.is_absolute() && std::ranges::find(order, folder) == order.end()) order.push_back(folder);
  }
  return order;
}

}  // namespace barecuda::detail
