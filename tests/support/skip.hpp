#pragma once

#include <string_view>

namespace barecuda::test {

/// Reports the running case as skipped, by name and with this reason, unless it fails. Write
/// `if (...) return skip("...");`. A case that ends without any assertion is reported as skipped too.
void skip(std::string_view reason);

/// What begins the line that reports a skipped case, and the exit code of a program in which none ran.
inline constexpr std::string_view skip_mark = "[doctest] SKIPPED: ";
inline constexpr int all_skipped = 77;

}  // namespace barecuda::test
