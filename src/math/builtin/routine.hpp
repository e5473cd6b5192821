#pragma once

#include <barecuda/detail/embedded.hpp>

#include "math/builtin/choose.hpp"
#include "math/builtin/pieces.hpp"
#include "math/engine.hpp"

namespace barecuda::builtin {

/// The embedded area of a mode's name, or of `direct_area`.
[[nodiscard]] const detail::EmbeddedArea& embedded_area(std::string_view name);

/// Throws `unsupported` if the GPU's tier lacks the mode, and `missing_tier` if the build left it out.
Hardware hardware_of(const Gpu& gpu, Mode mode);

/// Loads the modules that the option needs, and no others.
[[nodiscard]] detail::RoutinePtr make_routine(const Gpu& gpu, const Product& product, const Option& option,
                                              const Hardware& hardware, std::string reason,
                                              int64_t most_copied = max_copy_bytes);

}  // namespace barecuda::builtin
