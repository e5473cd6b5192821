#include "tokenizer.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "unicode.hpp"

namespace embed {
namespace {

constexpr std::size_t longest_word = 100;
/// These stand for themselves even in the middle of a word.
constexpr std::array<std::u32string_view, 5> special_tokens{U"[PAD]", U"[UNK]", U"[CLS]", U"[SEP]",
                                                            U"[MASK]"};

}  // namespace

Tokenizer::Tokenizer(const std::vector<std::string>& vocabulary) {
  for (int id = 0; const std::string& piece : vocabulary) ids_[decode_utf8(piece).value()] = id++;
  for (const std::u32string_view special : special_tokens) {
    if (ids_.contains(std::u32string(special))) continue;
    throw std::runtime_error("vocab.txt lacks " + std::string(special.begin(), special.end()) +
                             "; it should be a BERT vocabulary, one piece a line");
  }
}

void Tokenizer::append_pieces(const std::u32string& word, Tokens& tokens) const {
  const std::size_t before = tokens.size();
  std::size_t begin = 0;
  for (std::size_t end = word.size(); begin < end && word.size() <= longest_word;) {
    const auto piece = ids_.find((begin == 0 ? U"" : U"##") + word.substr(begin, end - begin));
    if (piece == ids_.end()) {
      --end;
    } else {
      tokens.push_back(piece->second);
      begin = end;
      end = word.size();
    }
  }
  if (begin == word.size()) return;
  tokens.resize(before);
  tokens.push_back(ids_.at(U"[UNK]"));
}

Tokens Tokenizer::encode(std::string_view text, std::size_t max_tokens) const {
  const auto decoded = decode_utf8(text);
  if (!decoded) throw std::runtime_error("the text is not UTF-8; convert it");
  const std::u32string_view codes = *decoded;

  Tokens tokens{ids_.at(U"[CLS]")};
  for (std::size_t begin = 0, at = 0; at <= codes.size() && tokens.size() < max_tokens; ++at) {
    const auto special =
        std::ranges::find_if(special_tokens, [&](auto name) { return codes.substr(at).starts_with(name); });
    if (special == special_tokens.end() && at < codes.size()) continue;
    for (const std::u32string& word : split_words(codes.substr(begin, at - begin)))
      append_pieces(word, tokens);
    if (special == special_tokens.end()) break;
    tokens.push_back(ids_.at(std::u32string(*special)));
    begin = at + special->size();
  }
  tokens.resize(std::min(tokens.size(), max_tokens - 1));
  tokens.push_back(ids_.at(U"[SEP]"));
  return tokens;
}

}  // namespace embed
