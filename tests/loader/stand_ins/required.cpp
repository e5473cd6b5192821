// A driver with the required exports and no others.

#include <barecuda/export.hpp>
#include <barecuda/raw/driver.hpp>

#define EXPORT_optional(symbol)
#define EXPORT_required(symbol) \
  extern "C" BARECUDA_EXPORT int symbol() { return 100; }
#define EXPORT(member, symbol, need, ...) EXPORT_##need(symbol)
BARECUDA_DRIVER_FUNCTIONS(EXPORT)
