#include "text.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <utf8proc.h>

#include <array>
#include <cstdint>
#include <cstdlib>

namespace chat {
namespace {

const std::uint8_t* bytes_in(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

std::string pcre2_message(int error) {
  std::array<char, 256> message{};
  pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return message.data();
}

}  // namespace

std::string to_utf8(int code_point) {
  std::array<std::uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data())};
}

std::string_view first_character(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  const auto length = utf8proc_iterate(bytes_in(text), std::ssize(text), &code_point);
  if (length < 0) throw BadPrompt("the text is not UTF-8; convert it, as iconv does");
  return text.substr(0, static_cast<std::size_t>(length));
}

std::string composed(std::string_view text) {
  std::uint8_t* result = nullptr;
  const auto length = utf8proc_map(bytes_in(text), std::ssize(text), &result,
                                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  if (length < 0) throw BadPrompt(utf8proc_errmsg(length));
  const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(result, std::free);
  return {result, result + length};
}

Pattern::Pattern(const std::string& expression) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(
      pcre2_compile(bytes_in(expression), expression.size(), PCRE2_UTF | PCRE2_UCP, &error, &offset, nullptr),
      pcre2_code_free);
  if (!code_) throw std::runtime_error("the tokenizer's pattern is wrong: " + pcre2_message(error));
}

void Pattern::split(std::string_view text, std::vector<std::string_view>& words) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  std::size_t done = 0;
  // Checking the rest of the text for UTF-8 at each match would take quadratic time.
  for (std::uint32_t options = PCRE2_NOTEMPTY; done < text.size(); options |= PCRE2_NO_UTF_CHECK) {
    const int status =
        pcre2_match(code_.get(), bytes_in(text), text.size(), done, options, match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) return words.push_back(text.substr(done));
    if (status < 0) throw BadPrompt("the text cannot be cut into words: " + pcre2_message(status));
    const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());
    if (found[0] > done) words.push_back(text.substr(done, found[0] - done));
    words.push_back(text.substr(found[0], found[1] - found[0]));
    done = found[1];
  }
}

}  // namespace chat
