#include "cli/toolchain/compiler_output.hpp"

#include <algorithm>

#include "cli/toolchain/common.hpp"
#include "kernels/image/ptx_tokens.hpp"

namespace barecuda::toolchain {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void zero_path_hashes(std::string& text) {
  constexpr std::size_t digits = 8;
  for (const std::string_view prefix : {"_INTERNAL_", "_GLOBAL__N__"}) {
    for (std::size_t at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at)) {
      at += prefix.size();
      // The length is kept, since mangled names count their letters.
      if (text.find_first_not_of("0123456789abcdef", at) == at + digits && text[at + digits] == '_') {
        text.replace(at, digits, digits, '0');
      }
    }
  }
}

/// Debug sections spell the same names out as lists of numbers, over several lines.
std::string with_zeroed_debug_names(std::string_view ptx) {
  detail::PtxTokens tokens(ptx.substr(std::min(ptx.find(".section"), ptx.size())));
  std::vector<std::string_view> numbers;
  std::string letters;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ".b8" || token == ",") continue;
    numbers.push_back(token);
    letters += static_cast<char>(detail::parse_count(token).value_or(0));
  }
  std::string zeroed = letters;
  zero_path_hashes(zeroed);

  std::string out;
  const char* copied = ptx.begin();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (zeroed[i] == letters[i]) continue;
    out.append(copied, numbers[i].begin()).append(std::to_string(zeroed[i]));
    copied = numbers[i].end();
  }
  return out.append(copied, ptx.end());
}

}  // namespace

std::vector<std::string> prerequisites_in(std::string_view rule) {
  const std::size_t colon = rule.find(": ");
  std::vector<std::string> words(1);
  for (std::size_t at = colon == std::string_view::npos ? rule.size() : colon + 2; at < rule.size(); ++at) {
    if (rule.substr(at).starts_with("\\ ")) {
      words.back() += rule[++at];
    } else if (contains(" \t\n\\", rule.substr(at, 1))) {
      words.emplace_back();
    } else {
      words.back() += rule[at];
    }
  }
  std::erase(words, "");
  for (std::string& word : words) word = fs::path(word).lexically_normal().generic_string();
  return words;
}

std::vector<std::string> own_dependencies(std::vector<std::string> files, std::string_view include_folder) {
  const std::string prefix = fs::path(cat(include_folder, '/')).lexically_normal().generic_string();
  for (std::string& file : files) {
    if (file.starts_with(prefix)) file = cat('<', file.substr(prefix.size()), '>');
  }
  std::erase_if(files, [](const std::string& file) { return file.starts_with('/'); });
  return files;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string without_asm_markers(std::string_view ptx) {
  std::string kept;
  while (!ptx.empty()) {
    const std::string_view line = ptx.substr(0, std::min(ptx.find('\n'), ptx.size() - 1) + 1);
    if (line != "\t// begin inline asm\n" && line != "\t// end inline asm\n") kept += line;
    ptx.remove_prefix(line.size());
  }
  return kept;
}

std::string without_paths(std::string ptx) {
  zero_path_hashes(ptx);
  for (std::size_t at = ptx.find("\t.file\t"); at != std::string::npos; at = ptx.find("\t.file\t", at + 1)) {
    const std::string_view line = std::string_view(ptx).substr(at, ptx.find('\n', at) - at);
    const std::size_t quote = line.find("\"/");
    if (quote != std::string_view::npos) ptx.erase(at + quote + 1, line.rfind('/') - quote);
  }
  return with_zeroed_debug_names(ptx);
}

std::map<std::string, std::int64_t> spills_in(std::string_view log) {
  constexpr std::string_view heading = "Function properties for ";
  std::map<std::string, std::int64_t> spills;
  std::string function;
  for (const std::string_view line : detail::split(log, '\n')) {
    if (const std::size_t at = line.find(heading); at != std::string_view::npos) {
      function = detail::trim(line.substr(at + heading.size()));
    } else if (const std::size_t end = line.find(" bytes spill stores"); end != std::string_view::npos) {
      const std::string_view before = line.substr(0, end);
      const int bytes = detail::parse_count(before.substr(before.rfind(' ') + 1)).value_or(0);
      if (bytes != 0) spills[function] = bytes;
    }
  }
  return spills;
}

std::string remarks_in(std::string_view log) {
  std::vector<std::string_view> lines = detail::split(log, '\n');
  std::erase_if(lines, [](std::string_view line) {
    const auto routine = {" bytes gmem",        ": Compiling entry", ": Function properties",
                          " bytes stack frame", ": Used ",           ": Compile time"};
    return line.empty() ||
           std::ranges::any_of(routine, [&](const char* part) { return contains(line, part); });
  });
  return join(lines, "\n");
}

}  // namespace barecuda::toolchain
