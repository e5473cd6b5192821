#include "base/os/windows/win32.hpp"

#include <array>

#include "base/text.hpp"

namespace barecuda::detail::os {

std::string to_utf8(std::wstring_view text) {
  std::string out(3 * text.size(), '\0');
  const int length = ::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), out.data(),
                                           static_cast<int>(out.size()), nullptr, nullptr);
  out.resize(static_cast<std::size_t>(length));
  return out;
}

std::wstring to_utf16(std::string_view text) {
  std::wstring out(text.size(), L'\0');
  const int length = ::MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), out.data(),
                                           static_cast<int>(out.size()));
  out.resize(static_cast<std::size_t>(length));
  return out;
}

std::string error_text(DWORD error) {
  if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND) return "No such file or directory";
  std::array<wchar_t, 512> buffer{};
  const DWORD length = ::FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                                        error, 0, buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
  std::string text = to_utf8({buffer.data(), length});
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return text.empty() ? cat("Windows error ", error) : text;
}

std::filesystem::path module_path(HMODULE module) {
  return read_text([&](wchar_t* text, DWORD size) { return ::GetModuleFileNameW(module, text, size); });
}

}  // namespace barecuda::detail::os
