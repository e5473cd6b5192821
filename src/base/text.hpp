#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace barecuda::detail {

/// The shortest text that reads back as the same number, in any locale.
std::string number_text(double value);

/// Between paths and UTF-8. `path::string()` and `path(std::string)` may use a code page on Windows.
std::string path_text(const std::filesystem::path& path);
std::filesystem::path path_from_text(std::string_view text);

template <class T>
void append(std::string& out, const T& part) {
  if constexpr (std::is_same_v<T, std::filesystem::path>) {
    out += path_text(part);
  } else if constexpr (std::is_same_v<T, char> || std::is_convertible_v<const T&, std::string_view>) {
    out += part;
  } else if constexpr (std::is_floating_point_v<T>) {
    out += number_text(static_cast<double>(part));
  } else if constexpr (std::is_integral_v<T>) {
    out += std::to_string(part);
  } else if constexpr (requires { part.value() + 0; }) {
    out += std::to_string(part.value());
  } else {
    out += to_string(part);
  }
}

/// Joins strings, numbers, paths and anything with a `to_string`.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string out;
  bool first = true;
  for (const auto& item : items) {
    if (!first) out += separator;
    first = false;
    append(out, item);
  }
  return out;
}

std::string_view trim(std::string_view text) noexcept;
std::vector<std::string_view> split(std::string_view text, char separator);
/// Lower case without '_', '-' or spaces: the form in which names that people type are compared.
std::string fold(std::string_view text);
/// A whole non-negative decimal number, and nothing else.
std::optional<int> parse_count(std::string_view text) noexcept;
/// "512 B", "1.5 MiB".
std::string bytes_text(std::size_t bytes);
/// The length of the UTF-8 sequence that starts a non-empty `text`, or 0 if it is malformed.
std::size_t utf8_length(std::string_view text) noexcept;
/// A double-quoted JSON string, which DOT reads too. Bytes that are not UTF-8 become U+FFFD.
std::string in_quotes(std::string_view text);
/// "did you mean 'x'?" for a near miss, else "expected one of: ...".
std::string suggest(std::string_view given, std::span<const std::string_view> known);

}  // namespace barecuda::detail
