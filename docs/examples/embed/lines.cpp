#include "lines.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <iterator>
#include <system_error>

#include "unicode.hpp"

namespace embed {

std::vector<std::string> read_lines(const std::filesystem::path& file) {
  std::ifstream opened;
  if (file != "-") {
    if (std::filesystem::is_directory(file))
      throw std::runtime_error(file.string() + " is a folder; name a file");
    opened.open(file, std::ios::binary);
    if (!opened) throw std::system_error(errno, std::generic_category(), "cannot open " + file.string());
  }
  const std::string content(std::istreambuf_iterator<char>(file == "-" ? std::cin : opened), {});

  std::string_view rest = content;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  std::vector<std::string> lines;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    // UTF-16 without a byte-order mark is valid UTF-8, but full of NULs.
    if (!decode_utf8(line) || line.find('\0') != std::string_view::npos) {
      throw std::runtime_error("line " + std::to_string(lines.size() + 1) + " of " + file.string() +
                               " is not UTF-8 text; convert the file with iconv");
    }
    lines.emplace_back(line);
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
  }
  return lines;
}

}  // namespace embed
