#pragma once

#include <string>
#include <string_view>

namespace barecuda::detail {

/// The digest as 64 lower-case hex digits.
std::string sha256(std::string_view bytes);

}  // namespace barecuda::detail
