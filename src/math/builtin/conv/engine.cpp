#include "math/engine.hpp"

namespace barecuda::detail {

const ConvEngine& builtin_conv() { return implicit_product_conv(); }

}  // namespace barecuda::detail
