#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <unordered_map>

#include "checkpoint.hpp"
#include "text.hpp"

namespace chat {

using Tokens = std::vector<int>;

/// A part of a prompt. Only markup can spell a control token, so what a user types stays text.
struct Text {
  std::string_view characters;
  bool markup = false;
};

/// Byte-pair encoding. It borrows the vocabulary.
class Tokenizer {
 public:
  explicit Tokenizer(const Vocabulary& vocabulary);

  /// Appends the tokens of the parts, joined. Throws `BadPrompt` if they are not UTF-8.
  void encode(std::initializer_list<Text> parts, Tokens& tokens) const;
  /// A whole text with no chat template, after the begin token if the model wants one.
  [[nodiscard]] Tokens encode_raw(std::string_view text) const;
  /// The bytes that a token prints, which may be only part of a character.
  [[nodiscard]] std::string decode(int token) const;
  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  struct Merge {
    double rank;  ///< The lowest is made first.
    int token;
  };

  [[nodiscard]] std::optional<int> piece(std::string_view text) const;
  void add_merge(std::string_view left, std::string_view right, double rank);
  [[nodiscard]] std::optional<int> whole_token_at(const Text& text) const;
  void encode_run(std::string text, bool first, Tokens& tokens) const;
  void encode_word(std::string_view word, Tokens& tokens) const;
  void merge(Tokens& symbols) const;

  const Vocabulary& vocabulary_;
  std::vector<Pattern> patterns_;
  std::unordered_map<std::string_view, int> pieces_;
  std::unordered_map<std::uint64_t, Merge> merges_;
  std::array<Tokens, 256> whole_tokens_;  ///< By their first byte, longest first.
  std::array<std::optional<int>, 256> byte_tokens_;
};

}  // namespace chat
