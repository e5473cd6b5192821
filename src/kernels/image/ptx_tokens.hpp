#pragma once

#include <cstddef>
#include <string_view>

namespace barecuda::detail {

/// Splits PTX into directives (".u64"), names, numbers, strings and single marks, and skips comments.
/// A dot starts a new token, so "ld.param.u64" is three.
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text) noexcept : text_(text) {}

  /// Empty at the end of the text.
  std::string_view next() noexcept;
  [[nodiscard]] std::string_view peek() const noexcept { return PtxTokens(*this).next(); }
  /// Consumes the next token if it is this one.
  bool take(std::string_view token) noexcept;
  /// Skips to the end of a block whose '{' was just read. False if the text ends first.
  bool skip_block() noexcept;

  /// The line, from 1, on which a token from this text stands.
  [[nodiscard]] std::size_t line_of(std::string_view token) const noexcept;

 private:
  bool skip_comment() noexcept;
  void skip_string() noexcept;

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace barecuda::detail
