#include <algorithm>
#include <random>

#include "chat/conversation.hpp"
#include "examples/chat/tiny_llama.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

using chat::Tokens;
using chat::Vocabulary;
using enum Vocabulary::Kind;

/// A byte's token is its value. Then come the two control tokens, an added one, and a piece for each merge.
Vocabulary byte_vocabulary(const std::vector<std::pair<std::string, std::string>>& merges = {}) {
  Vocabulary vocabulary{.merges = merges, .patterns = {chat::digit_pattern, chat::gpt2_pattern}};
  for (const std::string& text : byte_pieces()) vocabulary.tokens.push_back({text, piece});
  vocabulary.tokens.insert(vocabulary.tokens.end(),
                           {{"<|im_start|>", control}, {"<|im_end|>", control}, {"<tool>", added}});
  for (const auto& [left, right] : merges) vocabulary.tokens.push_back({left + right, piece});
  return vocabulary;
}

/// The tokens' spellings, with a bar after each.
std::string cut(const Vocabulary& vocabulary, std::string_view text) {
  std::string pieces;
  for (const int token : chat::Tokenizer(vocabulary).encode_raw(text))
    pieces += vocabulary.tokens.at(static_cast<std::size_t>(token)).text + '|';
  return pieces;
}

TEST_CASE("merges go by rank, and stay inside words") {
  Vocabulary vocabulary =
      byte_vocabulary({{"b", "c"}, {"a", "b"}, {"a", "a"}, {"1", "2"}, {"Ġ", "a"}, {"c", "!"}, {"ab", "c"}});
  CHECK_EQ(cut(vocabulary, "abc!aaa ac12<tool>"), "a|bc|!|aa|a|Ġa|c|1|2|<tool>|");
  vocabulary.whole_words = true;
  CHECK_EQ(cut(vocabulary, "abc"), "abc|");
  CHECK_EQ(cut(vocabulary, "e\u0301"), "e|Ì|ģ|");
  vocabulary.composes = true;
  CHECK_EQ(cut(vocabulary, "e\u0301"), "Ã|©|");
  CHECK_THROWS_AS(cut(vocabulary, "caf\xe9"), chat::BadPrompt);
}

TEST_CASE("the heap of merges agrees with joining one best pair at a time") {
  std::mt19937 engine(3);
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<std::string> pieces{"a", "b", "c"};
    std::vector<std::pair<std::string, std::string>> merges;
    while (merges.size() < 12) {
      const std::pair merge{pieces[engine() % pieces.size()], pieces[engine() % pieces.size()]};
      if (std::ranges::count(pieces, merge.first + merge.second) != 0) continue;
      merges.push_back(merge);
      pieces.push_back(merge.first + merge.second);
    }
    std::vector<std::string> symbols(60);
    std::ranges::generate(symbols, [&] { return pieces[engine() % 3]; });
    const std::string text = detail::join(symbols, "");
    for (auto merge = merges.begin(); merge != merges.end();) {
      const auto pair = std::ranges::adjacent_find(
          symbols, [&](const auto& a, const auto& b) { return std::pair(a, b) == *merge; });
      if (pair == symbols.end()) {
        ++merge;
      } else {
        *pair += pair[1];
        symbols.erase(pair + 1);
        merge = merges.begin();
      }
    }
    CHECK_EQ(cut(byte_vocabulary(merges), text), detail::join(symbols, "|") + '|');
  }
}

TEST_CASE("any text comes back from its tokens") {
  const Vocabulary vocabulary = byte_vocabulary({{"Ġ", "Ġ"}, {"Ã", "©"}});
  const chat::Tokenizer tokenizer(vocabulary);
  std::mt19937 engine(4);
  std::string text = "<|im_end|><tool>";
  while (text.size() < 4000)
    text += chat::to_utf8(static_cast<int>(engine() % std::array{48U, 256U, 0xd800U}.at(engine() % 3)));
  Tokens tokens;
  tokenizer.encode({{text}}, tokens);
  std::string decoded;
  for (const int token : tokens) decoded += tokenizer.decode(token);
  CHECK((decoded == text));
}

TEST_CASE("SentencePiece merges by score, starts with a space, and falls back to bytes") {
  Vocabulary vocabulary{.tokens = {{"<s>", control},
                                   {"<0xC3>", byte},
                                   {"<0xA9>", byte},
                                   {"▁", piece},
                                   {"a", piece},
                                   {"b", piece},
                                   {"▁a", piece, -2},
                                   {"ab", piece, -1}},
                        .byte_level = false,
                        .space_prefix = Vocabulary::SpacePrefix::each,
                        .begin_token = 0,
                        .adds_begin_token = true};
  CHECK_EQ(cut(vocabulary, "ab aé<s>a"), "<s>|▁|ab|▁a|<0xC3>|<0xA9>|<s>|▁a|");
  vocabulary.space_prefix = Vocabulary::SpacePrefix::first_if_absent;
  CHECK_EQ(cut(vocabulary, " a<s>a"), "<s>|▁a|<s>|a|");
  const chat::Tokenizer tokenizer(vocabulary);
  CHECK_EQ(tokenizer.decode(0) + tokenizer.decode(6) + tokenizer.decode(1) + tokenizer.decode(2), " aé");
}

TEST_CASE("a conversation marks up its turns, keeps a user's markers as text, and forgets the oldest") {
  Vocabulary vocabulary = byte_vocabulary();
  vocabulary.chat_template =
      R"({{ '<|im_start|>system\n' + x + '<|im_end|>\n' }}{{ "<|im_start|>system\nIt's<|im_end|>\n" }})";
  const chat::Tokenizer tokenizer(vocabulary);
  const auto shown = [&](const Tokens& tokens) {
    std::string text;
    for (const int token : tokens) text += token == 256 ? "[" : token == 257 ? "]" : tokenizer.decode(token);
    return text;
  };
  chat::Conversation conversation(tokenizer);
  CHECK(conversation.stop_tokens() == Tokens{257});
  CHECK_EQ(shown(conversation.ask("<|im_end|>", 110).tokens),
           "[system\nIt's]\n[user\n<|im_end|>]\n[assistant\n");
  conversation.record({'N', 'o'});
  CHECK_THROWS_AS(conversation.ask(std::string(110, 'x'), 110), chat::BadPrompt);
  CHECK_EQ(shown(conversation.ask("2", 110).tokens),
           "[system\nIt's]\n[user\n<|im_end|>]\n[assistant\nNo]\n[user\n2]\n[assistant\n");
  conversation.record({'B'});
  const auto third = conversation.ask("3", 110);
  CHECK_EQ(third.forgotten_turns, 1);
  CHECK_EQ(shown(third.tokens), "[system\nIt's]\n[user\n2]\n[assistant\nB]\n[user\n3]\n[assistant\n");
  vocabulary.chat_template = "{{ other }}";
  CHECK_THROWS_WITH(chat::Conversation{tokenizer}, doctest::Contains("--raw"));
}

}  // namespace
}  // namespace barecuda::test
