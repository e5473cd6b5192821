#include "loader/locate.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.hpp"
#include "base/os/file.hpp"

namespace barecuda::detail {
namespace fs = std::filesystem;
namespace {

bool is_present(const fs::path& file) {
  std::error_code absent;
  return fs::is_regular_file(file, absent);
}

/// Multilib systems list a 32-bit driver under the same name.
bool is_elf32(const fs::path& file) {
  std::array<char, 5> head{};
  try {
    return std::string_view(head.data(), os::InputFile(file).read(head)) == "\177ELF\1";
  } catch (const Error&) {
    return false;  // Loading it will say why it cannot be read.
  }
}

/// A part lies beside the name that was found, or beside the file that this name links to.
fs::path part_beside(const fs::path& file, const std::string& part) {
  std::error_code broken;
  fs::path real = fs::canonical(file, broken).parent_path() / part;
  return !broken && is_present(real) ? real : file.parent_path() / part;
}

void check_part(const fs::path& file, const std::string& part) {
  const fs::path expected = part_beside(file, part);
  std::error_code absent;
  if (const auto loaded = SharedObject::already_loaded(part);
      loaded && !fs::equivalent(loaded->path(), expected, absent)) {
    fail(ErrorKind::library_mismatch, file, " would use ", loaded->path(),
         ", which this process has loaded from another install; keep one install, or load this one first");
  }
  if (!is_present(expected)) {
    fail(ErrorKind::library_not_found, file, " needs ", part,
         " beside it, and another install's will not do; reinstall it whole");
  }
}

/// The known parts in their order, then the rest of the family by name.
std::vector<std::string> parts_of(const LibraryMajor& major, const fs::path& file) {
  std::vector<std::string> parts = major.parts;
  if (major.family_prefix.empty()) return parts;
  std::set<std::string> others;
  std::error_code unreadable;
  for (const fs::path& folder : {file.parent_path(), fs::canonical(file, unreadable).parent_path()}) {
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
      const std::string name = path_text(entry.path().filename());
      if (name.starts_with(major.family_prefix) && name.ends_with(major.family_suffix) &&
          is_present(entry.path()))
        others.insert(name);
    }
  }
  for (const std::string& known : parts) others.erase(known);
  parts.insert(parts.end(), others.begin(), others.end());
  return parts;
}

SharedObject open_with_parts(const LibraryMajor& major, const fs::path& file) {
  const std::vector<std::string> parts = parts_of(major, file);
  // All checks come first: a library cannot be unloaded again.
  for (const std::string& part : parts) check_part(file, part);
  for (const std::string& part : parts) SharedObject::open(part_beside(file, part));
  if (!major.part_prefix.empty()) {
    for (const auto& entry : fs::directory_iterator(fs::canonical(file).parent_path())) {
      if (path_text(entry.path().filename()).starts_with(major.part_prefix)) SharedObject::open(entry.path());
    }
  }
  return SharedObject::open(file);
}

SharedObject open_explicit(const LibrarySpec& spec, const fs::path& file, Version driver) {
  if (!is_present(file)) {
    fail(ErrorKind::library_not_found, "the path given for ", spec.name, ", ", file,
         ", is not a file; correct it, or give none to search");
  }
  const std::string given = fold(path_text(file.filename()));
  const std::string real = fold(path_text(fs::canonical(file).filename()));
  for (const LibraryMajor& major : spec.majors) {
    if (!given.starts_with(fold(major.file)) && !real.starts_with(fold(major.file))) continue;
    if (driver < major.oldest_driver) refuse_too_new(file, major.oldest_driver, driver);
    return open_with_parts(major, fs::absolute(file));
  }
  return SharedObject::open(file);
}

/// The copy that the process has committed to, by having loaded it or one of its parts.
std::optional<fs::path> decided_copy(const LibraryMajor& major) {
  if (const auto loaded = SharedObject::already_loaded(major.file)) return loaded->path();
  for (const std::string& part : major.parts) {
    const auto loaded = SharedObject::already_loaded(part);
    if (!loaded) continue;
    if (fs::path file = part_beside(loaded->path(), major.file); is_present(file)) return file;
  }
  return std::nullopt;
}

}  // namespace

void refuse_too_new(const fs::path& file, Version needed, Version driver) {
  fail(ErrorKind::driver_too_old, file, " needs a driver for CUDA ", needed, ", and this one is for CUDA ",
       driver, "; upgrade the driver, or install the library's CUDA ", driver.major, " build");
}

SharedObject locate(const LibrarySpec& spec, const fs::path& explicit_file, const SearchPlaces& places,
                    Version driver) {
  if (!explicit_file.empty()) return open_explicit(spec, explicit_file, driver);
  if (spec.majors.empty())
    throw NotInstalled(cat(spec.name, " does not exist for this system; ", spec.advice));
  for (const LibraryMajor& major : spec.majors) {
    if (spec.system_only || driver < major.oldest_driver) continue;
    if (const auto file = decided_copy(major)) return open_with_parts(major, *file);
  }

  const Paths folders = search_order(spec, places);
  std::optional<std::pair<fs::path, const LibraryMajor*>> too_new;
  for (const fs::path& folder : folders) {
    for (const LibraryMajor& major : spec.majors) {
      const fs::path file = folder / major.file;
      if (!is_present(file) || is_elf32(file)) continue;
      if (driver >= major.oldest_driver) return open_with_parts(major, file);
      if (!too_new) too_new = {file, &major};
    }
  }
  if (too_new) refuse_too_new(too_new->first, too_new->second->oldest_driver, driver);

  std::vector<std::string_view> names;
  names.reserve(spec.majors.size());
  for (const LibraryMajor& major : spec.majors) names.emplace_back(major.file);
  throw NotInstalled(cat(join(names, " or "), " was not found; ", spec.advice, ". Tried: ", join(folders)));
}

}  // namespace barecuda::detail
