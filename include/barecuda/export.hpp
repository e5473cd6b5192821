#pragma once

// A static build exports nothing, so two plugins that each link a copy never bind to each other's.
#ifdef BARECUDA_SHARED
#define BARECUDA_API __attribute__((visibility("default")))
#else
#define BARECUDA_API
#endif
