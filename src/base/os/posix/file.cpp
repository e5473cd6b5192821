#include "base/os/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/fail.hpp"

namespace barecuda::detail::os {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail_io(std::string_view action, const fs::path& file, std::string_view cure = {}) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorKind::io, "cannot ", action, ' ', file, ": ", reason, cure.empty() ? "" : "; ", cure);
}

/// Repeats a call for as long as signals interrupt it.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

FileHandle open_file(const fs::path& file, int flags) {
  const int descriptor = uninterrupted([&] { return ::open(file.c_str(), flags | O_CLOEXEC, 0666); });
  if (descriptor < 0) fail_io((flags & O_CREAT) != 0 ? "create" : "open", file);
  return FileHandle(descriptor);
}

int descriptor_of(const FileHandle& handle) noexcept { return static_cast<int>(handle.native()); }

struct stat status_of(const FileHandle& handle, const fs::path& file) {
  struct stat status{};
  if (::fstat(descriptor_of(handle), &status) != 0) fail_io("read", file);
  return status;
}

}  // namespace

FileHandle::~FileHandle() { ::close(descriptor_of(*this)); }

InputFile::InputFile(const fs::path& file) : file_(file), handle_(open_file(file, O_RDONLY)) {}

std::optional<std::size_t> InputFile::size() const {
  const struct stat status = status_of(handle_, file_);
  return S_ISREG(status.st_mode) ? std::optional(static_cast<std::size_t>(status.st_size)) : std::nullopt;
}

std::size_t InputFile::read(std::span<char> into) const {
  const ssize_t got = uninterrupted([&] { return ::read(descriptor_of(handle_), into.data(), into.size()); });
  if (got < 0) fail_io("read", file_);
  return static_cast<std::size_t>(got);
}

MappedFile::MappedFile(const fs::path& file) {
  const FileHandle input = open_file(file, O_RDONLY | O_NONBLOCK);  // Opening a FIFO would otherwise hang.
  const struct stat status = status_of(input, file);
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorKind::io, "cannot map ", file, ": it is ",
         S_ISDIR(status.st_mode) ? "a folder; name the file in it" : "not a regular file; save it to one");
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return;
  const void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_of(input), 0);
  if (mapping == MAP_FAILED) fail_io("map", file);
  content_ = {static_cast<const char*>(mapping), size};
}

MappedFile::~MappedFile() {
  if (!content_.empty()) ::munmap(const_cast<char*>(content_.data()), content_.size());
}

FileLock::FileLock(const fs::path& file) : handle_(open_file(file, O_RDWR | O_CREAT)) {
  if (uninterrupted([&] { return ::flock(descriptor_of(handle_), LOCK_EX); }) != 0)
    fail_io("lock", file, "keep it on a file system that has locks");
}

// Closing would not be enough if another thread has forked meanwhile.
FileLock::~FileLock() { ::flock(descriptor_of(handle_), LOCK_UN); }

void replace_file(const fs::path& file, std::string_view content) {
  static constinit std::atomic<unsigned> serial{0};
  const fs::path temporary = cat(file, ".tmp", ::getpid(), '-', serial++);
  try {
    const FileHandle output = open_file(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    while (!content.empty()) {
      const ssize_t put =
          uninterrupted([&] { return ::write(descriptor_of(output), content.data(), content.size()); });
      if (put < 0) fail_io("write", file);
      content.remove_prefix(static_cast<std::size_t>(put));
    }
    if (::fsync(descriptor_of(output)) != 0 || ::rename(temporary.c_str(), file.c_str()) != 0)
      fail_io("write", file);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
  const FileHandle folder =
      open_file(file.has_parent_path() ? file.parent_path() : ".", O_RDONLY | O_DIRECTORY);
  ::fsync(descriptor_of(folder));  // Some file systems cannot sync a folder; the file itself is safe.
}

fs::path make_temporary_folder(std::string_view prefix) {
  std::string name = fs::absolute(fs::temp_directory_path()) / cat(prefix, "XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) fail_io("create", name, "set TMPDIR");
  return name;
}

bool may_write(const fs::path& path) noexcept {
  return ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
}

bool may_execute(const fs::path& file) noexcept { return ::access(file.c_str(), X_OK) == 0; }

bool has_trusted_owner(const fs::path& path) noexcept {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && (status.st_uid == ::geteuid() || status.st_uid == 0);
}

}  // namespace barecuda::detail::os
