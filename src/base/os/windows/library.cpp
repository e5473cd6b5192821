#include "base/os/library.hpp"

#include "base/os/windows/win32.hpp"
// These need <windows.h> first.
#include <psapi.h>

#include <cstring>
#include <memory>

#include "base/fail.hpp"

namespace barecuda::detail::os {
namespace fs = std::filesystem;

void* open_library(const fs::path& file) {
  const fs::path exact = fs::absolute(file).make_preferred();
  // What it imports is sought beside it, beside the program and in the system folder, but never in the
  // current folder or on PATH. A bad file must not open a dialog box.
  DWORD mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE library = ::LoadLibraryExW(exact.c_str(), nullptr,
                                     LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  const DWORD error = ::GetLastError();
  ::SetThreadErrorMode(mode, nullptr);
  if (library != nullptr) return library;

  // Windows' own sentences for these two name the wrong cause, or none.
  std::string reason = error_text(error);
  if (error == ERROR_BAD_EXE_FORMAT) reason = "it is not a 64-bit DLL";
  if (std::error_code absent; error == ERROR_MOD_NOT_FOUND && fs::exists(exact, absent))
    reason =
        "a DLL that it imports is neither beside it nor in the system folder; `barecuda audit` lists them";
  fail(ErrorKind::library_not_found, "cannot load ", file, ": ", reason);
}

void* find_export(void* library, const char* symbol) noexcept {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(library), symbol));
}

void* find_open_library(const std::string& name) noexcept {
  HMODULE library = nullptr;
  or_log([&] { ::GetModuleHandleExW(0, to_utf16(name).c_str(), &library); });
  return library;
}

fs::path library_path(void* library) { return module_path(static_cast<HMODULE>(library)); }

std::vector<fs::path> library_folders() {
  return {fs::path(read_text([](wchar_t* text, DWORD size) { return ::GetSystemDirectoryW(text, size); }))};
}

std::vector<fs::path> open_libraries() {
  std::vector<HMODULE> modules;
  for (DWORD bytes = sizeof(HMODULE); bytes != modules.size() * sizeof(HMODULE);) {
    modules.resize(bytes / sizeof(HMODULE));
    if (::K32EnumProcessModules(::GetCurrentProcess(), modules.data(), bytes, &bytes) == 0) return {};
  }
  std::erase(modules, ::GetModuleHandleW(nullptr));
  std::vector<fs::path> files;
  files.reserve(modules.size());
  for (HMODULE module : modules) files.push_back(module_path(module));
  return files;
}

std::optional<FileVersion> library_version(const fs::path& file) {
  const std::unique_ptr<std::remove_pointer_t<HMODULE>, decltype(&::FreeLibrary)> data(
      ::LoadLibraryExW(fs::absolute(file).make_preferred().c_str(), nullptr, LOAD_LIBRARY_AS_DATAFILE),
      ::FreeLibrary);
  constexpr WORD version_resource = 16;
  HRSRC found = data ? ::FindResourceW(data.get(), MAKEINTRESOURCEW(VS_VERSION_INFO),
                                       MAKEINTRESOURCEW(version_resource))
                     : nullptr;
  // The fixed fields follow three words and the padded key "VS_VERSION_INFO".
  constexpr std::size_t offset = 40;
  VS_FIXEDFILEINFO fixed{};
  if (found == nullptr || ::SizeofResource(data.get(), found) < offset + sizeof fixed) return std::nullopt;
  std::memcpy(&fixed, static_cast<const char*>(::LockResource(::LoadResource(data.get(), found))) + offset,
              sizeof fixed);
  if (fixed.dwSignature != 0xFEEF04BD) return std::nullopt;
  return FileVersion{HIWORD(fixed.dwFileVersionMS), LOWORD(fixed.dwFileVersionMS),
                     HIWORD(fixed.dwFileVersionLS), LOWORD(fixed.dwFileVersionLS)};
}

}  // namespace barecuda::detail::os
