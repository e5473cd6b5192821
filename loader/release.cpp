#include "loader/release.hpp"

#include <string>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/os/library.hpp"
#include "base/os/system.hpp"
#include "base/sha256.hpp"

namespace barecuda::detail {
namespace fs = std::filesystem;
namespace {

/// WSL names its file libcuda.so.1.1 and has no kernel report, but keeps a versioned library beside it.
DriverRelease release_beside(const fs::path& file) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(file.parent_path(), absent)) {
    const std::string name = path_text(entry.path().filename());
    const DriverRelease release =
        name.starts_with("libnvidia-") ? release_in_file_name(name) : DriverRelease();
    if (release.known()) return release;
  }
  return {};
}

}  // namespace

DriverRelease find_release(const fs::path& file, Version cuda) {
  DriverRelease release = release_in_file_name(path_text(file.filename()));
  if (const auto version = os::library_version(file)) release = release_in_file_version(*version);
  if (!release.known()) release = kernel_module_release();
  if (!release.known() && path_text(file).starts_with("/usr/lib/wsl/")) release = release_beside(file);
  if (!release.known()) or_log([&] { release = release_from_content(file, cuda); });
  return release;
}

DriverRelease kernel_module_release() {
  if (os::is_windows) return {};
  try {
    return release_in_kernel_report(read_file("/proc/driver/nvidia/version"));
  } catch (const Error&) {
    return {};
  }
}

DriverRelease release_in_file_name(std::string_view name) {
  const std::size_t suffix = name.find(".so.");
  if (suffix == std::string_view::npos) return {};
  return DriverRelease::parse(name.substr(suffix + 4)).value_or(DriverRelease());
}

DriverRelease release_in_file_version(const std::array<int, 4>& version) {
  const int branch = version[2] % 10 * 100 + version[3] / 100;
  return branch >= 100 && version[3] < 10000 ? DriverRelease(branch, version[3] % 100) : DriverRelease();
}

DriverRelease release_in_kernel_report(std::string_view text) {
  for (const std::string_view word : split(text.substr(0, text.find('\n')), ' ')) {
    if (const auto release = DriverRelease::parse(word)) return *release;
  }
  return {};
}

DriverRelease release_from_content(const fs::path& file, Version cuda) {
  // Hashing all of a large library would slow every start. Its first pages hold the linker's build ID, and
  // the sizes and addresses of everything else.
  const os::MappedFile library(file);
  const std::string digest = sha256(cat(library.content().size(), ' ', library.content().substr(0, 65536)));
  return {1000 * cuda.major + 10 * cuda.minor, std::stoi(digest.substr(0, 7), nullptr, 16)};
}

}  // namespace barecuda::detail
