#pragma once

#include <barecuda/error.hpp>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace barecuda::detail {

/// An open file. Opening throws `io` with the system's reason.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& file, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
  [[nodiscard]] int get() const noexcept { return number_; }

 private:
  int number_;
};

/// The whole file. Throws `io` with the system's reason, or `too_large` past `limit` bytes.
std::string read_file(const std::filesystem::path& file, std::size_t limit = std::size_t{1} << 30U,
                      ErrorKind too_large = ErrorKind::invalid_file);

/// Writes a temporary file beside `file`, syncs it and renames it, so that a reader sees old or new, whole.
void replace_file(const std::filesystem::path& file, std::string_view content);

/// UTF-8 from text as editors save it: with or without a byte-order mark, in UTF-8, UTF-16 or Latin-1.
std::string decode_text(std::string_view bytes);

}  // namespace barecuda::detail
