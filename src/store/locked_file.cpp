#include "store/locked_file.hpp"

#include <system_error>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/os/system.hpp"

namespace barecuda::detail {
namespace {

namespace fs = std::filesystem;

/// The mode bits count too: they say "hands off" even to root, and a rename would ignore the file's.
bool is_read_only(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  // On a folder, Windows' read-only attribute only says that the folder has a custom look.
  if (os::is_windows && fs::is_directory(status)) return !os::may_write(path);
  const auto any_write = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  return fs::exists(status) &&
         ((status.permissions() & any_write) == fs::perms::none || !os::may_write(path));
}

/// Follows links, so that a link survives the rename and every name of a file takes the same lock.
fs::path writable_target(const fs::path& file) {
  const auto refuse = [&](const std::string& cause) {
    fail(ErrorKind::io, "cannot write ", file, ": ", cause, "; keep the store in a writable place");
  };
  std::error_code error;
  fs::path target = file;
  for (int hops = 0; hops < 40 && fs::is_symlink(target, error); ++hops) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::file_status status = fs::status(target, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) refuse("it is not a regular file");
  if (is_read_only(target)) refuse("it is read-only");
  if (is_read_only(target.parent_path())) refuse("its folder is read-only");
  fs::create_directories(target.parent_path(), error);
  if (error) refuse(error.message());
  return target;
}

/// With the lock held, any temporary file of `replace_file` belongs to a writer that was killed.
void remove_abandoned_copies(const fs::path& file) {
  const std::string prefix = cat(file.filename(), ".tmp");
  std::error_code error;
  for (fs::directory_iterator at(file.parent_path(), error), end; at != end; at.increment(error)) {
    const std::string name = path_text(at->path().filename());
    if (!name.starts_with(prefix)) continue;
    const auto numbers = split(std::string_view(name).substr(prefix.size()), '-');
    if (numbers.size() == 2 && parse_count(numbers[0]) && parse_count(numbers[1])) fs::remove(*at, error);
  }
}

}  // namespace

std::string read_if_present(const fs::path& file) {
  std::error_code error;
  return fs::status(file, error).type() == fs::file_type::not_found ? "" : read_file(file);
}

LockedFile::LockedFile(const fs::path& file)
    : file_(writable_target(file)), lock_(fs::path(file_) += ".lock") {}

void LockedFile::replace(std::string_view content) const {
  remove_abandoned_copies(file_);
  std::error_code ignored;
  const fs::file_status before = fs::status(file_, ignored);
  replace_file(file_, content);
  if (fs::exists(before)) fs::permissions(file_, before.permissions(), ignored);
}

fs::path LockedFile::set_aside() const {
  std::error_code error;
  int serial = 1;
  const auto numbered = [&] { return fs::path(fs::path(file_) += cat(".damaged-", serial)); };
  while (fs::exists(numbered(), error)) ++serial;
  fs::path aside = numbered();
  fs::rename(file_, aside, error);
  if (error) fail(ErrorKind::io, "cannot rename the damaged ", file_, ": ", error.message());
  return aside;
}

}  // namespace barecuda::detail
