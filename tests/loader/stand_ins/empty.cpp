#include <barecuda/export.hpp>

extern "C" BARECUDA_EXPORT int stand_in() { return 0; }
