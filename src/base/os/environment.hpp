#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace barecuda::detail::os {

struct Variable {
  std::string name;
  std::string value;
};

/// The whole environment of this process.
std::vector<Variable> environment();

/// The entries of a variable such as PATH. A program with raised privileges sees none, since its caller must
/// not choose the code that it loads.
std::vector<std::filesystem::path> paths_in_variable(const char* name);

}  // namespace barecuda::detail::os
