#pragma once

#include <cstdio>

#include "base/text.hpp"

namespace barecuda::cli {

/// One line on standard output, from whatever `detail::cat` takes.
template <class... Parts>
void print_line(const Parts&... parts) {
  std::puts(detail::cat(parts...).c_str());
}

}  // namespace barecuda::cli
