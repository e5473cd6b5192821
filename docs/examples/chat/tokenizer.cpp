#include "tokenizer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace chat {
namespace {

using Kind = Vocabulary::Kind;

/// SentencePiece's space, U+2581.
constexpr std::string_view visible_space = "\xe2\x96\x81";

/// A byte-level vocabulary spells each byte as one character: a visible one as itself, and the others as
/// U+0100 onwards.
const std::array<std::string, 256>& byte_spellings() {
  static const auto spellings = [] {
    std::array<std::string, 256> all;
    for (int byte = 0, next = 0x100; std::string & spelling : all) {
      spelling = to_utf8((byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad) ? byte : next++);
      ++byte;
    }
    return all;
  }();
  return spellings;
}

/// Of a token such as "<0x0A>".
std::uint8_t byte_named(std::string_view text) {
  std::uint8_t byte = 0;
  if (text.size() == 6) std::from_chars(&text[3], &text[5], byte, 16);
  return byte;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::uint64_t pair_key(int left, int right) {
  return std::uint64_t{static_cast<std::uint32_t>(left)} << 32U | static_cast<std::uint32_t>(right);
}

}  // namespace

Tokenizer::Tokenizer(const Vocabulary& vocabulary)
    : vocabulary_(vocabulary), patterns_(vocabulary.patterns.begin(), vocabulary.patterns.end()) {
  for (int id = 0; const auto& [text, kind, score] : vocabulary.tokens) {
    if (kind == Kind::piece) pieces_.emplace(text, id);
    if (kind == Kind::byte) byte_tokens_.at(byte_named(text)) = id;
    if ((kind == Kind::added || kind == Kind::control) && !text.empty())
      whole_tokens_.at(static_cast<std::uint8_t>(text[0])).push_back(id);
    ++id;
  }
  for (Tokens& tokens : whole_tokens_) {
    std::ranges::sort(tokens, std::greater(),
                      [&](int id) { return vocabulary.tokens[static_cast<std::size_t>(id)].text.size(); });
  }
  for (double rank = 0; const auto& [left, right] : vocabulary.merges) add_merge(left, right, rank++);
  if (!vocabulary.merges.empty()) return;
  constexpr std::size_t longest_piece = 256;  // SentencePiece makes none nearly as long.
  for (const auto& [text, kind, score] : vocabulary.tokens) {
    if (kind != Kind::piece || text.size() > longest_piece || std::isnan(score)) continue;
    for (std::size_t cut = 1; cut < text.size(); ++cut)
      add_merge(std::string_view(text).substr(0, cut), std::string_view(text).substr(cut), -score);
  }
}

std::optional<int> Tokenizer::piece(std::string_view text) const {
  const auto found = pieces_.find(text);
  return found == pieces_.end() ? std::nullopt : std::optional(found->second);
}

void Tokenizer::add_merge(std::string_view left, std::string_view right, double rank) {
  const auto first = piece(left), second = piece(right), both = piece(std::string(left).append(right));
  if (first && second && both) merges_.emplace(pair_key(*first, *second), Merge{rank, *both});
}

std::optional<int> Tokenizer::whole_token_at(const Text& text) const {
  for (const int id : whole_tokens_.at(static_cast<std::uint8_t>(text.characters[0]))) {
    const Vocabulary::Token& token = vocabulary_.tokens[static_cast<std::size_t>(id)];
    if ((text.markup || token.kind == Kind::added) && text.characters.starts_with(token.text)) return id;
  }
  return {};
}

void Tokenizer::encode(std::initializer_list<Text> parts, Tokens& tokens) const {
  std::string run;
  bool first = true;
  for (Text rest : parts) {
    while (!rest.characters.empty()) {
      if (const auto token = whole_token_at(rest)) {
        encode_run(std::exchange(run, {}), std::exchange(first, false), tokens);
        tokens.push_back(*token);
        rest.characters.remove_prefix(vocabulary_.tokens[static_cast<std::size_t>(*token)].text.size());
      } else {
        const std::string_view character = first_character(rest.characters);
        run += character;
        rest.characters.remove_prefix(character.size());
      }
    }
  }
  encode_run(std::move(run), first, tokens);
}

Tokens Tokenizer::encode_raw(std::string_view text) const {
  Tokens tokens;
  if (vocabulary_.adds_begin_token && vocabulary_.begin_token) tokens.push_back(*vocabulary_.begin_token);
  encode({{text, true}}, tokens);
  return tokens;
}

void Tokenizer::encode_run(std::string text, bool first, Tokens& tokens) const {
  if (text.empty()) return;
  if (vocabulary_.composes) text = composed(text);
  if (!vocabulary_.byte_level) {
    using enum Vocabulary::SpacePrefix;
    const auto prefix = vocabulary_.space_prefix;
    text = replaced(text, " ", visible_space);
    const bool if_absent = prefix == each_if_absent || (prefix == first_if_absent && first);
    if (prefix == each || (if_absent && !text.starts_with(visible_space))) text.insert(0, visible_space);
  }
  std::vector<std::string_view> words{text};
  for (const Pattern& pattern : patterns_) {
    for (const std::string_view word : std::exchange(words, {})) pattern.split(word, words);
  }
  for (const std::string_view word : words) encode_word(word, tokens);
}

void Tokenizer::encode_word(std::string_view word, Tokens& tokens) const {
  std::string spelled;
  if (vocabulary_.byte_level) {
    for (const char byte : word) spelled += byte_spellings().at(static_cast<std::uint8_t>(byte));
    word = spelled;
  }
  if (const auto whole = piece(word); whole && vocabulary_.whole_words) return tokens.push_back(*whole);
  Tokens symbols;
  while (!word.empty()) {
    const std::string_view character = first_character(word);
    word.remove_prefix(character.size());
    if (const auto id = piece(character)) {
      symbols.push_back(*id);
      continue;
    }
    // A vocabulary may lack a few rare bytes. Its own tokenizer then leaves them out, too.
    for (const char byte : character) {
      if (const auto id = byte_tokens_.at(static_cast<std::uint8_t>(byte))) symbols.push_back(*id);
    }
  }
  merge(symbols);
  tokens.insert(tokens.end(), symbols.begin(), symbols.end());
}

/// Joins the best pair of neighbours, the leftmost of equals, until none is left. The symbols form a linked
/// list and the pairs wait in a heap, so a long word takes n log n time.
void Tokenizer::merge(Tokens& symbols) const {
  constexpr int gone = -1;
  const std::size_t count = symbols.size();
  std::vector<std::size_t> next(count), previous(count);
  std::iota(next.begin(), next.end(), std::size_t{1});
  std::iota(previous.begin(), previous.end(), SIZE_MAX);
  const auto merge_at = [&](std::size_t left) -> const Merge* {
    if (left >= count || next[left] == count) return nullptr;
    const auto found = merges_.find(pair_key(symbols[left], symbols[next[left]]));
    return found == merges_.end() ? nullptr : &found->second;
  };
  using Candidate = std::tuple<double, std::size_t, const Merge*>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto consider = [&](std::size_t left) {
    if (const Merge* found = merge_at(left)) candidates.emplace(found->rank, left, found);
  };
  for (std::size_t left = 0; left < count; ++left) consider(left);
  while (!candidates.empty()) {
    const auto [rank, left, best] = candidates.top();
    candidates.pop();
    if (merge_at(left) != best) continue;  // One of the two has been joined to another since.
    symbols[left] = best->token;
    symbols[next[left]] = gone;
    next[left] = next[next[left]];
    if (next[left] != count) previous[next[left]] = left;
    consider(previous[left]);
    consider(left);
  }
  std::erase(symbols, gone);
}

std::string Tokenizer::decode(int token) const {
  const auto& [text, kind, score] = vocabulary_.tokens.at(static_cast<std::size_t>(token));
  if (kind == Kind::unused || kind == Kind::control) return {};
  if (kind == Kind::byte) return {static_cast<char>(byte_named(text))};
  if (!vocabulary_.byte_level) return replaced(text, visible_space, " ");
  if (kind == Kind::added) return text;
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const auto& spellings = byte_spellings();
    const auto byte =
        std::ranges::find_if(spellings, [&](const std::string& one) { return rest.starts_with(one); }) -
        spellings.begin();
    if (byte == std::ssize(spellings)) return text;
    bytes += static_cast<char>(byte);
    rest.remove_prefix(spellings.at(static_cast<std::size_t>(byte)).size());
  }
  return bytes;
}

}  // namespace chat
