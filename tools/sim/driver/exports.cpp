#include "sim/driver/api.hpp"

namespace barecuda::raw {
namespace implementation = sim::api;
BARECUDA_DRIVER_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
