#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/system.hpp"

namespace barecuda::test {

std::filesystem::path source_dir();
std::filesystem::path binary_dir();
/// The file of a program that this build has made.
std::filesystem::path built_program(std::string_view name);

using detail::os::is_windows;

/// Sets a variable of this process, or without a value removes it.
void set_variable(const std::string& name, const std::optional<std::string>& value);

/// The bytes that this process has allocated and not freed.
std::size_t heap_bytes();

/// A fresh folder, with a space and an accent in its name, that is removed with the object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  /// Writes a file, making its folders, and returns its path.
  // NOLINTNEXTLINE(modernize-use-nodiscard): often called only for the file
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status = 0;      ///< The exit code, or 128 plus the signal.
  std::string output;  ///< Standard output and error together, with lines that end in \n.
  [[nodiscard]] bool says(std::string_view phrase) const { return output.find(phrase) != std::string::npos; }
};

/// A word of a command line. On Windows a path does not convert to a string by itself.
struct CommandWord {
  CommandWord(const char* given) : text(given) {}
  CommandWord(std::string given) : text(std::move(given)) {}
  CommandWord(const std::filesystem::path& given) : text(given.string()) {}
  std::string text;
};

/// Runs a program, found on PATH, to its end. Start with "env", "NAME=value" to set variables.
Outcome run(const std::vector<std::string>& command);
Outcome run(std::initializer_list<CommandWord> command);

/// Runs the built `barecuda`. The test must depend on the `barecuda_cli` target.
Outcome run_cli(std::vector<std::string> arguments);
Outcome run_cli(std::initializer_list<CommandWord> arguments);

}  // namespace barecuda::test
