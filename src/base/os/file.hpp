#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

// Whatever fails here throws `io`, with the file's name and the system's reason.
namespace barecuda::detail::os {

/// Owns the system's name for an open file, which child processes do not inherit.
class FileHandle {
 public:
  explicit FileHandle(std::intptr_t native) noexcept : native_(native) {}
  FileHandle(const FileHandle&) = delete;
  FileHandle& operator=(const FileHandle&) = delete;
  ~FileHandle();
  [[nodiscard]] std::intptr_t native() const noexcept { return native_; }

 private:
  std::intptr_t native_;
};

/// A file, pipe or device that is read from its start.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& file);
  /// Known only for a regular file, and even then a hint: files under /proc report 0.
  [[nodiscard]] std::optional<std::size_t> size() const;
  /// Returns how many bytes it has read, which is 0 only at the end.
  [[nodiscard]] std::size_t read(std::span<char> into) const;

 private:
  std::filesystem::path file_;
  FileHandle handle_;
};

/// A regular file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();
  [[nodiscard]] std::string_view content() const noexcept { return content_; }

 private:
  std::string_view content_;
};

/// An exclusive lock among threads and processes. The system frees it if its holder dies.
class FileLock {
 public:
  /// Creates the file if need be, and waits for the lock.
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  FileHandle handle_;
};

/// Writes FILE.tmpPROCESS-SERIAL, syncs it and renames it, so that a reader sees the old or the new content,
/// whole.
void replace_file(const std::filesystem::path& file, std::string_view content);

/// Makes a folder in the system's temporary folder that only this user can open.
std::filesystem::path make_temporary_folder(std::string_view prefix);

/// What the system would allow this process.
bool may_write(const std::filesystem::path& path) noexcept;
bool may_execute(const std::filesystem::path& file) noexcept;

/// Whether it exists and belongs to this user or the administrator. A link is not followed.
bool has_trusted_owner(const std::filesystem::path& path) noexcept;

}  // namespace barecuda::detail::os
