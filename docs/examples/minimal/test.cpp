#include "my_kernels.hpp"
#include "simulated.hpp"

int main() {
  const bc::testing::Simulator simulator;
  simulator.define<decltype(saxpy)>("saxpy", saxpy_on_host);
  const auto gpu = bc::Runtime<MyKernels>::open(0, bc::Profile::driver_only(), simulator.options());
  return computes_rightly(gpu, gpu.load(MyKernels::blas)) ? 0 : 1;
}
