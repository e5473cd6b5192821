#pragma once

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#else
#define KERNEL
#endif

/// y = a x + y. This one declaration serves the kernel, the host and the simulator.
KERNEL void saxpy(float a, const float* x, float* y, unsigned count);
