// Unicode and regular expressions, which utf8proc and PCRE2 provide.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace chat {

/// Text that the model cannot be given. A conversation can go on after it.
struct BadPrompt : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string to_utf8(int code_point);
/// The first character of a text. Throws `BadPrompt` if that is not UTF-8.
std::string_view first_character(std::string_view text);
/// In Unicode's form NFC.
std::string composed(std::string_view text);

class Pattern {
 public:
  explicit Pattern(const std::string& expression);
  /// Appends the matches in UTF-8 text, and what lies between them.
  void split(std::string_view text, std::vector<std::string_view>& words) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace chat
