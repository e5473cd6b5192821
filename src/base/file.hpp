#pragma once

#include <barecuda/error.hpp>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

namespace barecuda::detail {

/// The whole file. Throws `io` with the system's reason, or `too_large` past `limit` bytes.
std::string read_file(const std::filesystem::path& file, std::size_t limit = std::size_t{1} << 30U,
                      ErrorKind too_large = ErrorKind::invalid_file);

using os::replace_file;

/// UTF-8 from text as editors save it: with or without a byte-order mark, in UTF-8, UTF-16 or Latin-1.
std::string decode_text(std::string_view bytes);

}  // namespace barecuda::detail
