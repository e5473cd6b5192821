#include "base/os/file.hpp"

#include "base/os/windows/win32.hpp"
// These need <windows.h> first.
#include <aclapi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "base/fail.hpp"

namespace barecuda::detail::os {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t largest_transfer = std::size_t{1} << 30U;

[[noreturn]] void fail_io(std::string_view action, const fs::path& file, std::string_view cure = {}) {
  const std::string reason = error_text(::GetLastError());
  fail(ErrorKind::io, "cannot ", action, ' ', file, ": ", reason, cure.empty() ? "" : "; ", cure);
}

/// Windows refuses to replace a file while anyone reads it, virus scanners included, and to open one while it
/// is being replaced. Both pass quickly, and neither can be told from a lack of permission.
template <class Call>
bool retry_while_busy(DWORD milliseconds, const Call& call) {
  const ULONGLONG end = ::GetTickCount64() + milliseconds;
  while (!call()) {
    const DWORD error = ::GetLastError();
    if ((error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION) || ::GetTickCount64() >= end)
      return false;
    ::Sleep(1);
  }
  return true;
}

/// It shares everything, as on Linux, and opens folders too, so that an error can say what the path is.
HANDLE try_to_open(const fs::path& file, DWORD access, DWORD disposition) noexcept {
  HANDLE handle = INVALID_HANDLE_VALUE;
  retry_while_busy(250, [&] {
    handle =
        ::CreateFileW(file.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                      disposition, disposition == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : 0, nullptr);
    return handle != INVALID_HANDLE_VALUE;
  });
  return handle;
}

FileHandle owning(HANDLE handle) noexcept { return FileHandle(reinterpret_cast<std::intptr_t>(handle)); }

HANDLE handle_of(const FileHandle& handle) noexcept { return reinterpret_cast<HANDLE>(handle.native()); }

FileHandle open_file(const fs::path& file, DWORD access, DWORD disposition = OPEN_EXISTING) {
  HANDLE handle = try_to_open(file, access, disposition);
  if (handle == INVALID_HANDLE_VALUE) fail_io(disposition == OPEN_EXISTING ? "open" : "create", file);
  return owning(handle);
}

struct FileStatus {
  bool folder = false;
  std::optional<std::size_t> size{};  ///< Of a regular file.
};

FileStatus status_of(const FileHandle& handle, const fs::path& file) {
  if (::GetFileType(handle_of(handle)) != FILE_TYPE_DISK) return {};
  BY_HANDLE_FILE_INFORMATION status{};
  if (::GetFileInformationByHandle(handle_of(handle), &status) == 0) fail_io("read", file);
  if ((status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return {.folder = true};
  return {.size = std::size_t{status.nFileSizeHigh} << 32U | status.nFileSizeLow};
}

}  // namespace

FileHandle::~FileHandle() { ::CloseHandle(handle_of(*this)); }

InputFile::InputFile(const fs::path& file) : file_(file), handle_(open_file(file, GENERIC_READ)) {
  if (status_of(handle_, file_).folder) fail(ErrorKind::io, "cannot read ", file, ": Is a directory");
}

std::optional<std::size_t> InputFile::size() const { return status_of(handle_, file_).size; }

std::size_t InputFile::read(std::span<char> into) const {
  DWORD got = 0;
  const auto wanted = static_cast<DWORD>(std::min(into.size(), largest_transfer));
  if (::ReadFile(handle_of(handle_), into.data(), wanted, &got, nullptr) == 0 &&
      ::GetLastError() != ERROR_BROKEN_PIPE)  // That is how a pipe ends.
    fail_io("read", file_);
  return got;
}

MappedFile::MappedFile(const fs::path& file) {
  const FileHandle input = open_file(file, GENERIC_READ);
  const auto [folder, size] = status_of(input, file);
  if (!size) {
    fail(ErrorKind::io, "cannot map ", file, ": it is ",
         folder ? "a folder; name the file in it" : "not a regular file; save it to one");
  }
  if (*size == 0) return;
  HANDLE section = ::CreateFileMappingW(handle_of(input), nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (section == nullptr) fail_io("map", file);
  const FileHandle closed_after_mapping = owning(section);
  const void* view = ::MapViewOfFile(section, FILE_MAP_READ, 0, 0, *size);
  if (view == nullptr) fail_io("map", file);
  content_ = {static_cast<const char*>(view), *size};
}

MappedFile::~MappedFile() {
  if (!content_.empty()) ::UnmapViewOfFile(content_.data());
}

FileLock::FileLock(const fs::path& file)
    : handle_(open_file(file, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS)) {
  OVERLAPPED from_start{};
  if (::LockFileEx(handle_of(handle_), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &from_start) == 0)
    fail_io("lock", file, "keep it on a file system that has locks");
}

// Closing frees the lock too, but Windows does not promise when.
FileLock::~FileLock() { ::UnlockFile(handle_of(handle_), 0, 0, 1, 0); }

void replace_file(const fs::path& file, std::string_view content) {
  static constinit std::atomic<unsigned> serial{0};
  const fs::path temporary = fs::path(file) += cat(".tmp", ::GetCurrentProcessId(), '-', serial++);
  try {
    {
      const FileHandle output = open_file(temporary, GENERIC_WRITE, CREATE_ALWAYS);
      for (DWORD put = 0; !content.empty(); content.remove_prefix(put)) {
        const auto size = static_cast<DWORD>(std::min(content.size(), largest_transfer));
        if (::WriteFile(handle_of(output), content.data(), size, &put, nullptr) == 0) fail_io("write", file);
      }
      if (::FlushFileBuffers(handle_of(output)) == 0) fail_io("write", file);
    }
    const auto rename = [&] {
      return ::MoveFileExW(temporary.c_str(), file.c_str(),
                           MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
    };
    if (!retry_while_busy(5000, rename)) fail_io("write", file, "close any program that has it open");
  } catch (...) {
    ::DeleteFileW(temporary.c_str());
    throw;
  }
}

// The folder inherits its permissions from the temporary folder, which each user has to themselves.
fs::path make_temporary_folder(std::string_view prefix) {
  const fs::path parent = read_text([](wchar_t* text, DWORD size) { return ::GetTempPathW(size, text); });
  for (ULONGLONG serial = ::GetTickCount64();; ++serial) {
    fs::path folder = parent / path_from_text(cat(prefix, ::GetCurrentProcessId(), '-', serial));
    if (::CreateDirectoryW(folder.c_str(), nullptr) != 0) return folder;
    if (::GetLastError() != ERROR_ALREADY_EXISTS) fail_io("create", folder, "set TMP");
  }
}

// For a folder, FILE_WRITE_DATA is the right to add a file.
bool may_write(const fs::path& path) noexcept {
  HANDLE handle = try_to_open(path, FILE_WRITE_DATA, OPEN_EXISTING);
  if (handle == INVALID_HANDLE_VALUE) return ::GetLastError() == ERROR_SHARING_VIOLATION;
  ::CloseHandle(handle);
  return true;
}

bool may_execute(const fs::path& file) noexcept {
  DWORD kind = 0;
  return ::GetBinaryTypeW(file.c_str(), &kind) != 0;
}

bool has_trusted_owner(const fs::path& path) noexcept {
  HANDLE handle = ::CreateFileW(
      path.c_str(), READ_CONTROL, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
      OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
  if (handle == INVALID_HANDLE_VALUE) return false;
  const FileHandle file = owning(handle);
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (::GetSecurityInfo(handle, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr, nullptr,
                        &descriptor) != ERROR_SUCCESS)
    return false;
  const std::unique_ptr<void, decltype(&::LocalFree)> holds_owner(descriptor, ::LocalFree);
  if (owner == nullptr) return false;  // FAT has no owners.
  if (::IsWellKnownSid(owner, WinBuiltinAdministratorsSid) != 0 ||
      ::IsWellKnownSid(owner, WinLocalSystemSid) != 0)
    return true;

  if (::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &handle) == 0) return false;
  const FileHandle token = owning(handle);
  struct {
    TOKEN_USER header;
    std::array<BYTE, SECURITY_MAX_SID_SIZE> identifier;
  } user{};
  DWORD size = 0;
  return ::GetTokenInformation(handle, TokenUser, &user, sizeof user, &size) != 0 &&
         ::EqualSid(owner, user.header.User.Sid) != 0;
}

}  // namespace barecuda::detail::os
