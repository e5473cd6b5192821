#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

namespace barecuda::detail {

/// The content, or nothing if there is no such file. Readers need no lock, since writers only rename.
std::string read_if_present(const std::filesystem::path& file);

/// The sole right, among threads and processes, to replace a file. The kernel frees it if its holder dies.
class LockedFile {
 public:
  /// Makes the folder and waits for the lock. Throws `io` if the file or its folder is read-only.
  explicit LockedFile(const std::filesystem::path& file);

  void replace(std::string_view content) const;
  /// Renames the file to the first free FILE.damaged-N, and returns that.
  [[nodiscard]] std::filesystem::path set_aside() const;

 private:
  std::filesystem::path file_;
  os::FileLock lock_;
};

}  // namespace barecuda::detail
