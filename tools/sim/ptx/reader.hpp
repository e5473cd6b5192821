#pragma once

#include "kernels/image/ptx_tokens.hpp"
#include "sim/ptx/syntax.hpp"

namespace barecuda::sim::ptx {

/// The parts of the grammar that module scope and function bodies share: literals and variables.
class Reader {
 public:
  Reader(std::string_view text, u32 first_line) noexcept
      : text_(text), tokens_(text), counted_(text.data()), line_(first_line) {}

  /// Empty at the end of the text.
  [[nodiscard]] std::string_view peek() const noexcept { return tokens_.peek(); }
  bool take(std::string_view token) noexcept { return tokens_.take(token); }
  std::string_view next();
  void expect(std::string_view token);
  void skip_past(std::string_view token);
  void skip_line();
  /// Skips the block that starts at the next token, and returns it.
  std::string_view block();
  /// The line of the next token.
  u32 line() noexcept;
  [[noreturn]] void refuse(std::string_view problem);

  /// An opcode with all its modifiers.
  std::string_view mnemonic();
  [[nodiscard]] bool at_literal() const noexcept;
  Operand literal();
  u32 count();
  /// Any "+4" or "-4" that follows.
  u64 offset();

  /// The directives between a state space and a name.
  Symbol attributes(Space space);
  /// A name with its dimensions and its initialiser.
  Symbol variable(Symbol attributes);

 private:
  void resume_at(const char* position) noexcept;
  /// Returns the length of the list. `depth` is how many lists may yet open.
  u64 read_initialiser(Symbol& symbol, std::size_t depth);
  void read_element(Symbol& symbol);

  std::string_view text_;
  detail::PtxTokens tokens_;
  const char* counted_;
  u32 line_;
};

/// The state space that a directive such as ".shared" names.
std::optional<Space> space_named(std::string_view directive) noexcept;

/// A literal as a value of that type: "1.5" is read as a double, but may be meant for `.f32`.
u64 literal_bits(const Operand& literal, Type type) noexcept;

}  // namespace barecuda::sim::ptx
