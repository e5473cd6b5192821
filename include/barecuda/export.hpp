// The mark on what a shared build of barecuda exports.
#pragma once

#include <barecuda/detail/compiler.hpp>

#ifdef BARECUDA_SHARED
/// Marks an exported name. A static build exports nothing, so two plugins that each link a copy never bind to
/// each other's.
#define BARECUDA_API BARECUDA_EXPORT
#else
#define BARECUDA_API
#endif
