#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <filesystem>
#include <string>
#include <string_view>

// Only the wide forms of Windows' functions are called, so nothing depends on the process's code page.
namespace barecuda::detail::os {

/// What is not valid in one encoding becomes U+FFFD in the other.
std::string to_utf8(std::wstring_view text);
std::wstring to_utf16(std::string_view text);

/// The system's sentence for an error code, without its full stop. A missing file reads as on Linux.
std::string error_text(DWORD error);

/// For the functions that fill a buffer and return its size or more when it is too small. Empty on failure.
template <class Fill>
std::wstring read_text(const Fill& fill) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(2 * text.size())) {
    const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return text.substr(0, length);
  }
}

/// The file of a loaded DLL, or of the program if `module` is null.
std::filesystem::path module_path(HMODULE module);

}  // namespace barecuda::detail::os
