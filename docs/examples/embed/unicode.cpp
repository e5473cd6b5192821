#include "unicode.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace embed {
namespace {

struct Range {
  char32_t first, last;
};

/// A code point that folds to several has one entry for each, in order.
struct Folding {
  char32_t from, to;
};

#include "unicode_tables.inc"

bool within(std::span<const Range> ranges, char32_t code) {
  const auto found = std::ranges::lower_bound(ranges, code, {}, &Range::last);
  return found != ranges.end() && found->first <= code;
}

std::u32string folded(char32_t code) {
  std::u32string parts;
  if (code >= 0xac00 && code <= 0xd7a3) {
    // A Hangul syllable is one of 19 initials, one of 21 vowels, and none or one of 27 finals.
    const char32_t index = code - 0xac00;
    parts = {0x1100 + index / (21 * 28), 0x1161 + index / 28 % 21};
    if (index % 28 != 0) parts += static_cast<char32_t>(0x11a7 + index % 28);
    return parts;
  }
  for (const Folding& folding : std::ranges::equal_range(foldings, code, {}, &Folding::from))
    parts += folding.to;
  return parts.empty() ? std::u32string(1, code) : parts;
}

}  // namespace

std::optional<std::u32string> decode_utf8(std::string_view text) {
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  std::u32string codes;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 1 || length > 4 || length > text.size()) return std::nullopt;
    char32_t code = lead & (0x7fU >> length);
    for (std::size_t i = 1; i < length; ++i) {
      const auto next = static_cast<unsigned char>(text[i]);
      if ((next & 0xc0U) != 0x80) return std::nullopt;
      code = (code << 6U) | (next & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return std::nullopt;
    codes += code;
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return codes;
}

std::vector<std::u32string> split_words(std::u32string_view text) {
  std::vector<std::u32string> words;
  bool in_word = false;
  for (const char32_t code : text) {
    if (within(dropped, code)) continue;
    if (within(spaces, code)) {
      in_word = false;
      continue;
    }
    for (const char32_t part : folded(code)) {
      const bool alone = within(ideographs, code) || within(punctuation, part);
      if (alone || !in_word) words.emplace_back();
      words.back() += part;
      in_word = !alone;
    }
  }
  return words;
}

}  // namespace embed
