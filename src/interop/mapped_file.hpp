#pragma once

#include <filesystem>
#include <string_view>

namespace barecuda::detail {

/// A regular file, mapped read-only. Opening throws `io`.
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

}  // namespace barecuda::detail
