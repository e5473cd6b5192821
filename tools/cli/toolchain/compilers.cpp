#include "cli/toolchain/compilers.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "cli/toolchain/process.hpp"

namespace barecuda::toolchain {
namespace {

std::vector<fs::path> sorted_children(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> children(fs::directory_iterator(folder, ignored), {});
  std::ranges::sort(children);
  return children;
}

/// `folder` may be a toolkit, its bin folder, or a folder of toolkits.
void add_toolkits(std::vector<fs::path>& bins, const fs::path& folder) {
  bins.push_back(folder);
  bins.push_back(folder / "bin");
  for (const fs::path& child : sorted_children(folder)) bins.push_back(child / "bin");
}

/// From "Cuda compilation tools, release 12.4, V12.4.131".
std::optional<Release> release_of(const fs::path& program) {
  const std::string banner = run_process({program.string(), "--version"}).output;
  const std::size_t start = banner.find(", V");
  if (start == std::string::npos) return std::nullopt;
  return Release::parse(banner.substr(start + 2, banner.find('\n', start) - start - 2));
}

int newest_host_gcc(Release nvcc) {
  if (nvcc.version >= Version{13, 0}) return 15;
  if (nvcc.version >= Version{12, 8}) return 14;
  return nvcc.version >= Version{12, 4} ? 13 : 12;
}

std::string choose_host(const Compiler& nvcc) {
  std::vector<std::string> candidates{"g++"};
  for (int major = newest_host_gcc(nvcc.release); major >= 11; --major)
    candidates.push_back(cat("g++-", major));
  for (const fs::path& sibling : sorted_children(nvcc.program.parent_path())) {
    if (sibling.string().ends_with("-linux-gnu-g++")) candidates.push_back(sibling.string());
  }
  for (const std::string& candidate : candidates) {
    const Finished version = run_process({candidate, "-dumpversion"});
    const auto major = detail::parse_count(detail::split(detail::trim(version.output), '.').front());
    if (version.status == 0 && major && *major <= newest_host_gcc(nvcc.release)) return candidate;
  }
  fail(ErrorKind::library_not_found, "nvcc ", nvcc.release, " needs g++ ", newest_host_gcc(nvcc.release),
       " or older, and none was found; install one, or name one with --host-compiler");
}

}  // namespace

std::vector<fs::path> Compilers::search_path() const {
  std::vector<fs::path> bins;
  for (const std::string& folder : options_.folders) {
    if (!fs::is_directory(folder))
      fail(ErrorKind::io, folder, " is not a folder; give --compilers a CUDA toolkit");
    add_toolkits(bins, fs::absolute(folder));
  }
  if (!bins.empty()) return bins;

  for (fs::path folder = project_folder_;; folder = folder.parent_path()) {
    // A folder that another user put in, say, /tmp must not supply the compiler.
    if (detail::os::has_trusted_owner(folder / ".compilers")) add_toolkits(bins, folder / ".compilers");
    if (!folder.has_relative_path()) break;
  }
  if (const char* home = std::getenv("CUDA_HOME"); home != nullptr && *home == '/') {
    bins.push_back(fs::path(home) / "bin");
  }
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : detail::split(path != nullptr ? path : "", ':')) {
    if (folder.starts_with('/')) bins.emplace_back(folder);
  }
  for (const fs::path& folder : sorted_children("/usr/local")) {
    if (folder.filename().string().starts_with("cuda")) bins.push_back(folder / "bin");
  }
  return bins;
}

const std::vector<Compiler>& Compilers::installed(const std::string& tool) {
  if (const auto known = installed_.find(tool); known != installed_.end()) return known->second;
  std::vector<Compiler> found;
  for (const fs::path& bin : search_path()) {
    if (!detail::os::may_execute(bin / tool)) continue;
    // nvcc finds the rest of its toolkit from the folder that it was started in, so only that is resolved.
    const fs::path program = fs::canonical(bin) / tool;
    if (std::ranges::count(found, program, &Compiler::program) != 0) continue;
    if (const auto release = release_of(program)) found.push_back({program, *release});
  }
  return installed_[tool] = std::move(found);
}

Compiler Compilers::find(const Step& step) {
  // nvcc for Windows preprocesses with MSVC, so its images would not be the ones that `kernels check`
  // rebuilds.
  if (detail::os::is_windows) {
    fail(ErrorKind::unsupported,
         "kernel images are compiled on Linux; run this command there or under WSL, and commit the images, "
         "which serve Windows too");
  }
  const std::scoped_lock lock(mutex_);
  const std::vector<Compiler>& found = installed(step.tool);
  std::vector<std::string> others;
  for (const Compiler& compiler : found) {
    if (step.release.admits(compiler.release)) return compiler;
    others.push_back(cat(compiler.release, " at ", compiler.program));
  }
  if (options_.any_version && !found.empty()) {
    return std::ranges::max(found, {}, [](const Compiler& compiler) { return compiler.release.version; });
  }
  fail(ErrorKind::library_not_found, "the project pins ", step.tool, ' ', step.release, ", but found ",
       others.empty() ? "none" : cat("only ", join(others)), "; run `barecuda-get-compilers ", step.release,
       "` (tools/get-compilers in a checkout), or name a toolkit with --compilers",
       others.empty() ? "" : ", or pass --any-compiler");
}

std::string Compilers::host_compiler(const Compiler& nvcc) {
  const fs::path& given = options_.host_compiler;
  if (!given.empty()) return (given.has_parent_path() ? fs::absolute(given) : given).string();
  const std::scoped_lock lock(mutex_);
  std::string& host = hosts_[nvcc.program];
  if (host.empty()) host = choose_host(nvcc);
  return host;
}

}  // namespace barecuda::toolchain
