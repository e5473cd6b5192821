#pragma once

#include <barecuda/detail/compiler.hpp>

// A static build exports nothing, so two plugins that each link a copy never bind to each other's.
#ifdef BARECUDA_SHARED
#define BARECUDA_API BARECUDA_EXPORT
#else
#define BARECUDA_API
#endif
