#include "base/fail.hpp"
#include "math/engine.hpp"

namespace barecuda::detail {

const MatmulEngine& builtin_matmul() {
  fail(ErrorKind::unsupported, "this build has no built-in matrix product; use Engine::vendor");
}

const ConvEngine& builtin_conv() {
  fail(ErrorKind::unsupported, "this build has no built-in convolution; use Engine::vendor");
}

}  // namespace barecuda::detail
