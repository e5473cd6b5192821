#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {

inline std::filesystem::path fixture(const std::filesystem::path& name) {
  return source_dir() / "tests/tools/toolchain/fixtures" / name;
}

/// A folder in which the CLI runs, with stand-ins for nvcc and ptxas 12.4.131 in its .compilers.
/// The stand-in nvcc takes PTX as its source, fills in @TARGET@, and counts each `// include FILE` as a
/// header.
class Workspace : public TempDir {
 public:
  Workspace();
  /// Starts from a copy of a project in fixtures/.
  explicit Workspace(const std::string& project);

  [[nodiscard]] std::string read(const std::string& name) const { return detail::read_file(path() / name); }
  [[nodiscard]] bool has(const std::string& name) const { return std::filesystem::exists(path() / name); }
  void replace(const std::string& name, const std::string& from, const std::string& to) const;
  void install_compilers(const std::string& folder, const std::string& version) const;

  /// Runs `barecuda kernels ARGUMENTS` here.
  [[nodiscard]] Outcome kernels(std::vector<std::string> arguments) const;
};

/// Empty if the command exited with `status` and said every phrase; else all that it said.
std::string outcome_problem(const Outcome& outcome, int status, const std::vector<std::string>& phrases);

}  // namespace barecuda::test

#define CHECK_OUTCOME(outcome, status, ...) \
  CHECK_EQ(::barecuda::test::outcome_problem(outcome, status, {__VA_ARGS__}), "")
