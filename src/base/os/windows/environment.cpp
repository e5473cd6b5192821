#include "base/os/environment.hpp"

#include <memory>

#include "base/os/windows/win32.hpp"
#include "base/text.hpp"

// The C runtime keeps a copy of its own, which misses what a host with another runtime, such as Python, has
// set.
namespace barecuda::detail::os {

std::vector<Variable> environment() {
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> block(::GetEnvironmentStringsW(),
                                                                             ::FreeEnvironmentStringsW);
  std::vector<Variable> variables;
  for (const wchar_t* next = block.get(); next != nullptr && *next != 0;) {
    std::wstring entry = next;
    next += entry.size() + 1;
    const std::size_t equals = entry.find(L'=');
    if (equals == 0 || equals == std::wstring::npos)
      continue;  // "=C:=C:\folder" is a drive's current folder.
    std::string name = to_utf8(entry.substr(0, equals));
    for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    variables.push_back({std::move(name), to_utf8(entry.substr(equals + 1))});
  }
  return variables;
}

std::optional<std::string> variable(const char* name) {
  const std::wstring wide = to_utf16(name);
  if (::GetEnvironmentVariableW(wide.c_str(), nullptr, 0) == 0) return std::nullopt;
  return to_utf8(read_text(
      [&](wchar_t* text, DWORD size) { return ::GetEnvironmentVariableW(wide.c_str(), text, size); }));
}

std::vector<std::filesystem::path> paths_in_variable(const char* name) {
  std::vector<std::filesystem::path> paths;
  std::string entry;
  bool quoted = false;  // Quotes let an entry hold a semicolon.
  for (const char c : variable(name).value_or("") + ';') {
    if (c == '"') {
      quoted = !quoted;
    } else if (c != ';' || quoted) {
      entry += c;
    } else if (!entry.empty()) {
      paths.push_back(path_from_text(entry));
      entry.clear();
    }
  }
  return paths;
}

}  // namespace barecuda::detail::os
