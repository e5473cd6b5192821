#include "base/os/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace barecuda::detail::os {

std::string demangle(const std::string& symbol) {
  // The demangler also takes the codes of types, and would turn a kernel named "f" into "float".
  if (!symbol.starts_with("_Z")) return symbol;
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : symbol;
}

}  // namespace barecuda::detail::os
