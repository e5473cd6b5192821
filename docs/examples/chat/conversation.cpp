#include "conversation.hpp"

#include <stdexcept>

namespace chat {
namespace {

/// ChatML templates spell out the system turn that they add to a conversation that has none.
std::string default_system_turn(std::string text) {
  for (std::size_t at = text.find("\\n"); at != std::string::npos; at = text.find("\\n", at))
    text.replace(at, 2, "\n");
  constexpr std::string_view begin = "<|im_start|>system\n";
  constexpr std::string_view end = "<|im_end|>\n";
  for (std::size_t at = text.find(begin); at != std::string::npos; at = text.find(begin, at + 1)) {
    // The turn counts only if it lies within one string of the template.
    const char quote = at == 0 ? '{' : text[at - 1];
    const std::size_t stop = text.find_first_of(std::string{quote, '{', '<'}, at + begin.size());
    if (stop != std::string::npos && text.compare(stop, end.size(), end) == 0)
      return text.substr(at, stop + end.size() - at);
  }
  return {};
}

}  // namespace

void require_fit(const Tokens& prompt, int context) {
  if (prompt.empty()) throw BadPrompt("the prompt is empty");
  if (std::ssize(prompt) >= context) {
    throw BadPrompt("the prompt has " + std::to_string(prompt.size()) + " tokens, and the context holds " +
                    std::to_string(context) + "; shorten it, or raise --context");
  }
}

const Conversation::Family& Conversation::family_of(const std::string& chat_template) {
  static constexpr std::array<Family, 4> families{{
      {"<|im_start|>", "<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>", "\n"},
      {"<|start_header_id|>", "<|start_header_id|>user<|end_header_id|>\n\n",
       "<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n", "<|eot_id|>", ""},
      {"'<|user|>\n' + message['content'] + eos_token", "<|user|>\n", "</s>\n<|assistant|>\n", "</s>", "\n"},
      {"[INST]", "[INST] ", " [/INST]", "</s>", ""},
  }};
  for (const Family& family : families) {
    if (chat_template.find(family.marker) != std::string::npos) return family;
  }
  throw std::runtime_error(
      std::string(chat_template.empty()
                      ? "the model has no chat template"
                      : "the model's chat template is not ChatML, Llama 3, Zephyr or [INST]") +
      "; pass --raw, and write any markup into the prompt");
}

Conversation::Conversation(const Tokenizer& tokenizer)
    : tokenizer_(tokenizer),
      family_(family_of(tokenizer.vocabulary().chat_template)),
      system_turn_(default_system_turn(tokenizer.vocabulary().chat_template)) {}

Tokens Conversation::tokens_of(const std::string& message, bool first) const {
  const Vocabulary& vocabulary = tokenizer_.vocabulary();
  Tokens tokens;
  if (first && vocabulary.begin_token && vocabulary.chat_template.find("bos_token") != std::string::npos)
    tokens.push_back(*vocabulary.begin_token);
  tokenizer_.encode({{first ? std::string_view(system_turn_) : family_.after_reply, true},
                     {first ? "" : family_.between_turns, true},
                     {family_.before_message, true},
                     {message},
                     {family_.after_message, true}},
                    tokens);
  return tokens;
}

Conversation::Prompt Conversation::ask(const std::string& message, int context) {
  require_fit(tokens_of(message, true), context);
  turns_.push_back({message});
  for (int forgotten = 0;; ++forgotten, turns_.pop_front()) {
    Tokens tokens;
    for (const Turn& turn : turns_) {
      const Tokens asked = tokens_of(turn.message, tokens.empty());
      tokens.insert(tokens.end(), asked.begin(), asked.end());
      tokens.insert(tokens.end(), turn.reply.begin(), turn.reply.end());
    }
    if (std::ssize(tokens) < context - context / 4 || turns_.size() == 1) return {tokens, forgotten};
  }
}

Tokens Conversation::stop_tokens() const {
  Tokens tokens;
  tokenizer_.encode({{family_.after_reply, true}}, tokens);
  if (tokens.size() != 1) tokens.clear();
  const Tokens& named = tokenizer_.vocabulary().stop_tokens;
  tokens.insert(tokens.end(), named.begin(), named.end());
  return tokens;
}

}  // namespace chat
