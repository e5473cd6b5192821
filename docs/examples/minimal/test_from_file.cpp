// The same test without CMake, so with nothing embedded: test_from_file SIMULATOR PTX
#include "simulated.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const bc::testing::Simulator simulator({.run_ptx = true}, argv[1]);
  const auto gpu = bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options());
  return computes_rightly(gpu, bc::Module::from_file(gpu, argv[2])) ? 0 : 1;
}
