#pragma once

#include <string>

namespace barecuda::detail::os {

/// The C++ declaration that a symbol stands for, or the symbol itself if it is not a mangled name.
std::string demangle(const std::string& symbol);

}  // namespace barecuda::detail::os
