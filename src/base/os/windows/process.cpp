#include "base/os/process.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "base/os/windows/win32.hpp"

namespace barecuda::detail::os {
namespace {

/// A word as the C runtime reads it back: backslashes are doubled only before a quote.
std::string quoted_word(std::string_view word) {
  std::string out = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') out.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out.append(backslashes, '\\') + '"';
}

/// Windows itself would look in the current folder first.
std::filesystem::path find_program(const std::string& word) {
  std::filesystem::path name = path_from_text(word);
  if (fold(path_text(name.extension())) != ".exe") name += ".exe";
  if (name.has_parent_path()) return name;
  for (const std::filesystem::path& folder : paths_in_variable("PATH")) {
    if (folder.is_absolute() && may_execute(folder / name)) return folder / name;
  }
  fail(ErrorKind::io, "cannot run ", word, ": it is not on PATH");
}

FileHandle inheritable(const std::filesystem::path& file, DWORD access, DWORD disposition) {
  SECURITY_ATTRIBUTES inherit{sizeof inherit, nullptr, TRUE};
  HANDLE handle = ::CreateFileW(file.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                &inherit, disposition, 0, nullptr);
  if (handle == INVALID_HANDLE_VALUE)
    fail(ErrorKind::io, "cannot open ", file, ": ", error_text(::GetLastError()));
  return FileHandle(reinterpret_cast<std::intptr_t>(handle));
}

}  // namespace

int process_id() noexcept { return static_cast<int>(::GetCurrentProcessId()); }

std::filesystem::path program_path() { return module_path(nullptr); }

// Asking for escape sequences fails on anything but a console that knows them.
bool standard_error_is_terminal() noexcept {
  HANDLE console = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return ::GetConsoleMode(console, &mode) != 0 &&
         ::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

int run_program(const Program& program) {
  const std::filesystem::path file = find_program(program.command.front());
  std::vector<std::string> words(program.command.size());
  std::ranges::transform(program.command, words.begin(), quoted_word);
  std::wstring line = to_utf16(join(words, " "));
  std::wstring variables;
  for (const auto& [name, value] : program.environment) variables += to_utf16(cat(name, '=', value, '\0'));
  variables += L'\0';

  const FileHandle input = inheritable("NUL", GENERIC_READ, OPEN_EXISTING);
  const FileHandle output = inheritable(program.output, GENERIC_WRITE, CREATE_ALWAYS);
  std::array handles{reinterpret_cast<HANDLE>(input.native()), reinterpret_cast<HANDLE>(output.native())};
  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = handles[0];
  start.StartupInfo.hStdOutput = start.StartupInfo.hStdError = handles[1];

  // Without a list, the child would also inherit the files of children that other threads are starting.
  SIZE_T bytes = 0;
  ::InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<std::byte> attributes(bytes);
  start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  ::InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &bytes);
  ::UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(),
                              sizeof handles, nullptr, nullptr);
  PROCESS_INFORMATION child{};
  const BOOL started = ::CreateProcessW(file.c_str(), line.data(), nullptr, nullptr, TRUE,
                                        CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                                        variables.data(), program.folder.c_str(), &start.StartupInfo, &child);
  const DWORD error = ::GetLastError();
  ::DeleteProcThreadAttributeList(start.lpAttributeList);
  if (started == 0) fail(ErrorKind::io, "cannot run ", program.command.front(), ": ", error_text(error));

  DWORD status = 0;
  ::WaitForSingleObject(child.hProcess, INFINITE);
  ::GetExitCodeProcess(child.hProcess, &status);
  ::CloseHandle(child.hThread);
  ::CloseHandle(child.hProcess);
  return static_cast<int>(status);
}

}  // namespace barecuda::detail::os
