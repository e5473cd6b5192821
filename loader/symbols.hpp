#pragma once

#include <barecuda/library.hpp>

#include "loader/shared_object.hpp"

namespace barecuda::detail {

/// The required exports of the library's raw table.
SymbolNames required_symbols(Library library);

}  // namespace barecuda::detail
