#include "base/os/demangle.hpp"

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include <cstdlib>
#include <memory>

namespace barecuda::detail::os {

std::string demangle(const std::string& symbol) {
  // The demangler also takes the codes of types, and would turn a kernel named "f" into "float".
  if (!symbol.starts_with("_Z")) return symbol;
#if __has_include(<cxxabi.h>)
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  if (text) return text.get();
#endif  // Microsoft's runtime cannot read the names that nvcc gives to kernels.
  return symbol;
}

}  // namespace barecuda::detail::os
