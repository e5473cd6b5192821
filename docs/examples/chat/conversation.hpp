#pragma once

#include <deque>

#include "tokenizer.hpp"

namespace chat {

/// The turns so far, and how the model wants them marked up. A chat template is a Jinja program, which this
/// does not run: it recognises the template's family by its markers. It borrows the tokenizer.
class Conversation {
 public:
  /// Throws if the model has no template, or one of an unknown family.
  explicit Conversation(const Tokenizer& tokenizer);

  struct Prompt {
    Tokens tokens;
    int forgotten_turns = 0;
  };
  /// The whole conversation, ending with a new message. The oldest turns are forgotten if that is needed to
  /// leave a quarter of the context for the reply. Throws `BadPrompt`, and forgets nothing, if the message
  /// alone fills the context.
  Prompt ask(const std::string& message, int context);
  /// Completes the turn that `ask` began, with the reply less its stop token.
  void record(Tokens reply) { turns_.back().reply = std::move(reply); }

  /// The tokens that end a reply.
  [[nodiscard]] Tokens stop_tokens() const;

 private:
  struct Family {
    std::string_view marker;
    std::string_view before_message;
    std::string_view after_message;
    std::string_view after_reply;
    std::string_view between_turns;
  };
  /// The reply stays as the tokens that the model chose, which are the ones in its cache.
  struct Turn {
    std::string message;
    Tokens reply{};
  };

  static const Family& family_of(const std::string& chat_template);
  /// Up to where its reply begins. What comes before a message depends on whether it is the first.
  [[nodiscard]] Tokens tokens_of(const std::string& message, bool first) const;

  const Tokenizer& tokenizer_;
  const Family& family_;
  std::string system_turn_;
  std::deque<Turn> turns_;
};

/// Throws `BadPrompt` unless the prompt has tokens and leaves room for one more.
void require_fit(const Tokens& prompt, int context);

}  // namespace chat
