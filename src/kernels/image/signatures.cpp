#include "base/fail.hpp"
#include "kernels/image/image.hpp"

namespace barecuda::detail {
namespace {

// In the order of ImageParameter::Kind.
constexpr std::string_view kind_letters = "bif";

ImageParameter parse_parameter(std::string_view text) {
  if (text.starts_with("b8[") && text.ends_with(']')) {
    if (const auto size = parse_count(text.substr(3, text.size() - 4))) {
      return {static_cast<std::uint32_t>(*size), ImageParameter::Kind::bytes};
    }
  } else if (!text.empty() && kind_letters.find(text[0]) != std::string_view::npos) {
    if (const auto bits = parse_count(text.substr(1))) {
      return {static_cast<std::uint32_t>(*bits / 8),
              static_cast<ImageParameter::Kind>(kind_letters.find(text[0]))};
    }
  }
  fail(ErrorKind::invalid_image, '\'', text, "' is not a parameter type; run `barecuda kernels build` again");
}

}  // namespace

std::string to_string(ImageParameter parameter) {
  if (parameter.kind == ImageParameter::Kind::bytes) return cat("b8[", parameter.size, ']');
  return cat(kind_letters[static_cast<std::size_t>(parameter.kind)], parameter.size * 8);
}

std::string to_string(const ImageEntry& entry) { return cat(entry.name, '(', join(entry.parameters), ')'); }

std::vector<ImageEntry> parse_signatures(std::string_view text) {
  std::vector<ImageEntry> entries;
  while (!(text = trim(text)).empty()) {
    const std::size_t open = text.find('(');
    const std::size_t close = text.find(')', open);
    if (close == std::string_view::npos) {
      fail(ErrorKind::invalid_image, '\'', text, "' is not a signature; run `barecuda kernels build` again");
    }
    ImageEntry& entry = entries.emplace_back(ImageEntry{std::string(text.substr(0, open))});
    if (close > open + 1) {
      for (const std::string_view parameter : split(text.substr(open + 1, close - open - 1), ',')) {
        entry.parameters.push_back(parse_parameter(trim(parameter)));
      }
    }
    text.remove_prefix(close + 1);
  }
  return entries;
}

}  // namespace barecuda::detail
