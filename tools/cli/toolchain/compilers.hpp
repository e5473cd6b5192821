#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cli/toolchain/project.hpp"

namespace barecuda::toolchain {

struct CompilerOptions {
  std::vector<std::string> folders{};  ///< If any, the only places searched.
  fs::path host_compiler{};
  bool any_version = false;
};

struct Compiler {
  fs::path program{};
  Release release{};
};

/// Finds the pinned nvcc and ptxas. Nothing is searched or run until a step needs it. Thread-safe.
class Compilers {
 public:
  Compilers(CompilerOptions options, const fs::path& project_folder)
      : options_(std::move(options)), project_folder_(fs::weakly_canonical(fs::absolute(project_folder))) {}

  /// Throws `library_not_found`, listing the versions that there are.
  Compiler find(const Step& step);
  /// The g++ that this nvcc is to preprocess with.
  std::string host_compiler(const Compiler& nvcc);

 private:
  [[nodiscard]] std::vector<fs::path> search_path() const;
  const std::vector<Compiler>& installed(const std::string& tool);

  CompilerOptions options_;
  fs::path project_folder_;
  std::mutex mutex_;
  std::map<std::string, std::vector<Compiler>> installed_;
  std::map<fs::path, std::string> hosts_;
};

}  // namespace barecuda::toolchain
