#include "base/os/environment.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

namespace barecuda::detail::os {

std::vector<Variable> environment() {
  std::vector<Variable> variables;
  // `clearenv` leaves no list at all.
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string::npos)
      variables.push_back({text.substr(0, equals), text.substr(equals + 1)});
  }
  return variables;
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<std::filesystem::path> paths_in_variable(const char* name) {
  const char* value = ::secure_getenv(name);
  if (value == nullptr) return {};
  const auto parts = split(value, ':');
  return {parts.begin(), parts.end()};
}

}  // namespace barecuda::detail::os
