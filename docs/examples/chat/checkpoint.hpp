// What a GGUF file or a hub folder says about its model, in one form.
#pragma once

#include <barecuda/gguf.hpp>
#include <barecuda/safetensors.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "config.hpp"

namespace chat {

namespace bc = barecuda;

/// A byte-pair vocabulary, either of bytes as GPT-2's is, or of characters as SentencePiece's is.
struct Vocabulary {
  enum class Kind {
    unused,
    piece,    ///< Merges make it.
    byte,     ///< Such as "<0x0A>", for a character that has no piece.
    added,    ///< It is found whole, in any text.
    control,  ///< It is found whole, but only in markup, and is never printed.
  };
  struct Token {
    std::string text{};
    Kind kind = Kind::unused;
    float score = 0;  ///< Without a list of merges, the piece of the highest score is made first.
  };
  /// Which runs of text between whole tokens SentencePiece starts with a space.
  enum class SpacePrefix { never, first_if_absent, each_if_absent, each };

  std::vector<Token> tokens{};
  std::vector<std::pair<std::string, std::string>> merges{};
  bool byte_level = true;
  bool composes = false;     ///< Text is put in Unicode's form NFC first.
  bool whole_words = false;  ///< A word that is a piece needs no merges.
  /// Each cuts the words of the one before, around its matches. No merge crosses a cut.
  std::vector<std::string> patterns{};
  SpacePrefix space_prefix = SpacePrefix::never;

  std::optional<int> begin_token{};
  bool adds_begin_token = false;  ///< To raw text.
  std::vector<int> stop_tokens{};
  std::string chat_template{};
};

inline constexpr const char* digit_pattern = R"(\p{N})";
inline constexpr const char* gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

struct Checkpoint {
  /// Throws, naming the file and the setting, for anything that is not a model that this program runs.
  static Checkpoint open(const std::filesystem::path& path);

  Config config;
  Vocabulary vocabulary;
  std::variant<bc::Gguf, bc::Safetensors> weights;
};

/// No size of a model may be larger, so that heads times their depth fits an `int`.
inline constexpr int max_size = 1 << 22;

Checkpoint read_gguf(const std::filesystem::path& file);
Checkpoint read_folder(const std::filesystem::path& folder);

}  // namespace chat
