// CUDA 13's cuRAND, as far as loading it goes: every export answers like curandGetProperty for version 10.4.

#include <barecuda/export.hpp>
#include <barecuda/raw/curand.hpp>

#define EXPORT_CURAND(member, symbol, ...)                      \
  extern "C" BARECUDA_EXPORT int symbol(int part, int* value) { \
    *value = part == 0 ? 10 : (part == 1 ? 4 : 0);              \
    return 0;                                                   \
  }
BARECUDA_CURAND_FUNCTIONS(EXPORT_CURAND)
