// The activation functions, in FP32. Each passes a NaN through. Those that use the fast exponential have a
// relative error of about 2^-23 (2 + |x|), where x is the exponential's argument.
#pragma once

#include <barecuda/device/warp.cuh>

namespace barecuda::device {

/// The larger of the two. Unlike `fmaxf`, it passes a NaN in `value` through.
BARECUDA_DEVICE float at_least(float value, float floor) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(floor));
  return value;
#else
  return value < floor ? floor : value;
#endif
}

/// 2^x in one instruction, to 2 units in the last place. Results below 2^-126 are 0.
BARECUDA_DEVICE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// max(x, 0).
BARECUDA_DEVICE float relu(float x) { return at_least(x, 0); }
/// `x` where it is not negative, and `slope * x` elsewhere.
BARECUDA_DEVICE float leaky_relu(float x, float slope) { return x < 0 ? slope * x : x; }
/// 1 / (1 + exp(-x)), with the fast exponential.
BARECUDA_DEVICE float sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }
/// x sigmoid(x), also called swish, with the fast exponential.
BARECUDA_DEVICE float silu(float x) { return __fdividef(x, 1 + __expf(-x)); }

/// CUDA's own `tanh`, which is already short, and accurate near 0.
using ::tanh;

/// The tanh approximation of GELU, x (1 + tanh u) / 2. It is computed as x / (1 + exp(-2u)), which avoids
/// cancellation.
BARECUDA_DEVICE float gelu_tanh(float x) {
  constexpr float twice_root_two_over_pi = 1.5957691216057308F;
  return __fdividef(x, 1 + __expf(-twice_root_two_over_pi * fmaf(0.044715F * x * x, x, x)));
}

/// The exact GELU, x (1 + erf(x / sqrt 2)) / 2.
BARECUDA_DEVICE float gelu_erf(float x) { return 0.5F * x * (1 + erff(x * 0.7071067811865476F)); }

}  // namespace barecuda::device
