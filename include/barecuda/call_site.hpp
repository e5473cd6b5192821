// The place in a program's source that asked for memory.
#pragma once

#include <barecuda/detail/compiler.hpp>

namespace barecuda {

/// Where an allocation was asked for, for the allocation trace. Leave it to its default, or pass your own
/// caller's on from a helper.
struct CallSite {
  const char* file = "";  ///< It is not copied, so pass a string literal.
  int line = 0;           ///< The line in that file, counted from 1.
  /// The caller's place. As a default argument, it is the place of that function's caller.
  static constexpr CallSite here(const char* file = BARECUDA_CALLER_FILE,
                                 int line = BARECUDA_CALLER_LINE) noexcept {
    return {file, line};
  }
};

}  // namespace barecuda
