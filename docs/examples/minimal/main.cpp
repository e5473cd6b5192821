#include <cstdio>

#include "compute.hpp"
#include "my_kernels.hpp"

int main() try {
  // This program allocates only once, so it can skip the driver's memory pool, which is slow to start.
  const auto gpu = bc::Runtime<MyKernels>::open(0, bc::Profile::driver_only(), {.plain_memory = true});
  const std::vector<float> y = compute(gpu, gpu.load(MyKernels::blas), 2, {1, 2, 3});
  std::printf("%g %g %g\n", y[0], y[1], y[2]);
  std::fflush(stdout);
} catch (const bc::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return error.is_device_unavailable() ? 3 : 1;
}
