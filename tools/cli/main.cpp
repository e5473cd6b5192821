#include "cli/audit.hpp"
#include "cli/bench.hpp"
#include "cli/demo.hpp"
#include "cli/doctor.hpp"
#include "cli/kernels.hpp"
#include "cli/tune.hpp"

int main(int argc, char** argv) {
  using namespace barecuda::cli;
  const Command root{.name = "barecuda",
                     .help = "CUDA inference with only the NVIDIA driver",
                     .subcommands = {doctor_command(), demo_command(), audit_command(), kernels_command(),
                                     tune_command(), bench_command()}};
  return static_cast<int>(dispatch(root, argc, argv));
}
