#include "unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>

namespace embed {
namespace {

using Code = utf8proc_int32_t;

bool is_space(Code code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return code == '\t' || code == '\n' || code == '\r' ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

/// Control and format characters, private ones, and the replacement character.
bool is_dropped(Code code) { return code == 0xfffd || utf8proc_category(code) >= UTF8PROC_CATEGORY_CC; }

/// BERT also counts ASCII's symbols as punctuation.
bool is_punctuation(Code code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_PC &&
         category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

/// The blocks of CJK ideographs that Hugging Face's tokenizer knows.
bool is_ideograph(Code code) {
  constexpr std::array<std::pair<Code, Code>, 7> blocks{{{0x3400, 0x4dbf},
                                                         {0x4e00, 0x9fff},
                                                         {0xf900, 0xfaff},
                                                         {0x20000, 0x2a6df},
                                                         {0x2a700, 0x2b81f},
                                                         {0x2b920, 0x2ceaf},
                                                         {0x2f800, 0x2fa1f}}};
  return std::ranges::any_of(blocks, [&](auto block) { return code >= block.first && code <= block.second; });
}

}  // namespace

std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    Code code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    if (length < 0) return std::nullopt;
    codes += static_cast<char32_t>(code);
    text.remove_prefix(static_cast<std::size_t>(length));
  }
  return codes;
}

std::vector<std::u32string> split_words(std::u32string_view text) {
  std::vector<std::u32string> words;
  bool in_word = false;
  for (const char32_t character : text) {
    const auto code = static_cast<Code>(character);
    if (is_space(code)) in_word = false;
    if (is_space(code) || is_dropped(code)) continue;
    std::array<Code, 4> parts{};  // No canonical decomposition is longer.
    const auto count = utf8proc_decompose_char(code, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    for (const Code part : std::span(parts).first(static_cast<std::size_t>(count))) {
      if (utf8proc_category(part) == UTF8PROC_CATEGORY_MN) continue;
      const bool alone = is_ideograph(code) || is_punctuation(part);
      if (alone || !in_word) words.emplace_back();
      words.back() += static_cast<char32_t>(utf8proc_tolower(part));
      in_word = !alone;
    }
  }
  return words;
}

}  // namespace embed
