// Before 12.3, g++'s library makes a path from a narrow string with mbrtowc (GCC bug 95048), which in
// Microsoft's old C runtime knows no UTF-8. The linker sends a program's calls of mbrtowc here instead.
#include <cerrno>
#include <cwchar>

#include "base/os/windows/win32.hpp"

/// A character of four bytes takes two calls, one for each half of its surrogate pair, with the second in
/// `state`.
extern "C" std::size_t __wrap_mbrtowc(wchar_t* out, const char* text, std::size_t size,
                                      std::mbstate_t* state) {
  static constinit thread_local std::mbstate_t own_state{};
  std::mbstate_t& pending = state != nullptr ? *state : own_state;
  if (text == nullptr) {
    pending = 0;
    return 0;
  }
  if (size == 0) return static_cast<std::size_t>(-2);
  const auto lead = static_cast<unsigned char>(*text);
  const int length = 1 + int{lead >= 0xc0} + int{lead >= 0xe0} + int{lead >= 0xf0};
  if (size < static_cast<std::size_t>(length)) return static_cast<std::size_t>(-2);

  wchar_t units[2] = {static_cast<wchar_t>(pending), 0};
  if (pending == 0 && ::MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, length, units, 2) == 0) {
    errno = EILSEQ;
    return static_cast<std::size_t>(-1);
  }
  if (out != nullptr) *out = units[0];
  pending = units[1];
  return units[0] == 0 ? 0 : static_cast<std::size_t>(length == 4 ? 3 : length);
}
