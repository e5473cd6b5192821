#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace embed {

/// No value unless the text is valid UTF-8.
std::optional<std::u32string> decode_utf8(std::string_view text);

/// Splits text as uncased BERT does: in lower case, without accents or control characters, and with each
/// punctuation mark and CJK ideograph as a word of its own.
std::vector<std::u32string> split_words(std::u32string_view text);

}  // namespace embed
