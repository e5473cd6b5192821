#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda::test {

std::filesystem::path source_dir();
std::filesystem::path binary_dir();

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
  std::string output;  ///< Standard output and error together.
  [[nodiscard]] bool says(std::string_view phrase) const { return output.find(phrase) != std::string::npos; }
};

/// Runs a program, found on PATH, to its end. Start with "env", "NAME=value" to set variables.
Outcome run(const std::vector<std::string>& command);

/// Runs the built `barecuda`. The test must depend on the `barecuda_cli` target.
Outcome run_cli(std::vector<std::string> arguments);

}  // namespace barecuda::test
