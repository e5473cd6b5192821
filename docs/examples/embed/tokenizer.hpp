#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace embed {

using Tokens = std::vector<int>;

/// Uncased BERT's WordPiece tokenizer.
class Tokenizer {
 public:
  /// From the lines of vocab.txt.
  explicit Tokenizer(const std::vector<std::string>& vocabulary);

  /// [CLS], the pieces of a UTF-8 text, and [SEP], cut to `max_tokens` in all.
  [[nodiscard]] Tokens encode(std::string_view text, std::size_t max_tokens) const;

 private:
  void append_pieces(const std::u32string& word, Tokens& tokens) const;

  std::unordered_map<std::u32string, int> ids_;
};

}  // namespace embed
