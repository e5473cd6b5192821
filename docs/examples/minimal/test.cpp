#include "my_kernels.hpp"
#include "simulated.hpp"

int main() {
  const bc::testing::Simulator simulator({.run_ptx = true});
  const auto gpu = bc::Runtime<MyKernels>::open(0, bc::Profile::driver_only(), simulator.options());
  return computes_rightly(gpu, gpu.load(MyKernels::blas)) ? 0 : 1;
}
