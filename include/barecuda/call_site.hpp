#pragma once

#include <barecuda/detail/compiler.hpp>

namespace barecuda {

/// Where an allocation was asked for, for the allocation trace. Leave it to its default, or pass your own
/// caller's on from a helper.
struct CallSite {
  const char* file = "";  ///< Not copied, so a literal.
  int line = 0;
  static constexpr CallSite here(const char* file = BARECUDA_CALLER_FILE,
                                 int line = BARECUDA_CALLER_LINE) noexcept {
    return {file, line};
  }
};

}  // namespace barecuda
