#include "kernels/image/ptx_tokens.hpp"

#include <algorithm>

namespace barecuda::detail {
namespace {

constexpr bool is_ptx_digit(char c) noexcept { return c >= '0' && c <= '9'; }

constexpr bool is_ptx_letter(char c) noexcept {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_ptx_digit(c) || c == '_' || c == '$' ||
         c == '%';
}

}  // namespace

bool PtxTokens::skip_comment() noexcept {
  if (text_[at_] != '/' || at_ + 1 == text_.size()) return false;
  const char second = text_[at_ + 1];
  if (second != '/' && second != '*') return false;
  const std::string_view closer = second == '/' ? "\n" : "*/";
  const std::size_t end = text_.find(closer, at_ + 2);
  at_ = end == std::string_view::npos ? text_.size() : end + closer.size();
  return true;
}

void PtxTokens::skip_string() noexcept {
  while (at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n') at_ += text_[at_] == '\\' ? 2U : 1U;
  at_ = std::min(at_ + 1, text_.size());
}

std::string_view PtxTokens::next() noexcept {
  while (at_ < text_.size()) {
    if (static_cast<unsigned char>(text_[at_]) <= ' ') {
      ++at_;
    } else if (!skip_comment()) {
      break;
    }
  }
  const std::size_t start = at_;
  if (at_ == text_.size()) return text_.substr(start);
  const char first = text_[at_++];
  if (first == '"') {
    skip_string();
  } else if (first == '.' || is_ptx_letter(first)) {
    while (at_ < text_.size() && (is_ptx_letter(text_[at_]) || (text_[at_] == '.' && is_ptx_digit(first))))
      ++at_;
  }
  return text_.substr(start, at_ - start);
}

bool PtxTokens::take(std::string_view token) noexcept {
  const std::size_t before = at_;
  if (next() == token) return true;
  at_ = before;
  return false;
}

bool PtxTokens::skip_block() noexcept {
  for (std::size_t depth = 1; at_ < text_.size();) {
    if (text_[at_] == '/' && skip_comment()) continue;
    const char c = text_[at_++];
    if (c == '"') skip_string();
    if (c == '{') ++depth;
    if (c == '}' && --depth == 0) return true;
  }
  return false;
}

std::size_t PtxTokens::line_of(std::string_view token) const noexcept {
  return 1 + static_cast<std::size_t>(std::count(text_.begin(), token.begin(), '\n'));
}

}  // namespace barecuda::detail
