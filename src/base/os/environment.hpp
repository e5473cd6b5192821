#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace barecuda::detail::os {

struct Variable {
  std::string name;
  std::string value;
};

/// The whole environment of this process. Windows ignores the case of names, so there they are in capitals.
std::vector<Variable> environment();

/// The value of one variable, if it is set.
std::optional<std::string> variable(const char* name);

/// The entries of a variable such as PATH. A program with raised privileges sees none, since its caller must
/// not choose the code that it loads.
std::vector<std::filesystem::path> paths_in_variable(const char* name);

}  // namespace barecuda::detail::os
