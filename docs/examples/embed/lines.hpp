#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace embed {

/// The lines of a UTF-8 file, or of standard input for "-", with any line ending. Empty lines count.
std::vector<std::string> read_lines(const std::filesystem::path& file);

}  // namespace embed
