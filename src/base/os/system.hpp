#pragma once

#include <string_view>

// Code above this folder tests these constants, and never the preprocessor's, so both branches always
// compile.
namespace barecuda::detail::os {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

inline constexpr std::string_view library_extension = is_windows ? ".dll" : ".so";
inline constexpr std::string_view program_extension = is_windows ? ".exe" : "";

}  // namespace barecuda::detail::os
