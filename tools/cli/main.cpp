#include "cli/command.hpp"
#if __has_include("cli/doctor.hpp")
#include "cli/doctor.hpp"
#endif
#if __has_include("cli/demo.hpp")
#include "cli/demo.hpp"
#endif
#if __has_include("cli/audit.hpp")
#include "cli/audit.hpp"
#endif
#if __has_include("cli/kernels.hpp")
#include "cli/kernels.hpp"
#endif
#if __has_include("cli/tune.hpp")
#include "cli/tune.hpp"
#endif
#if __has_include("cli/bench.hpp")
#include "cli/bench.hpp"
#endif

int main(int argc, char** argv) {
  using namespace barecuda::cli;
  Command root{.name = "barecuda", .help = "CUDA inference with only the NVIDIA driver"};
#if __has_include("cli/doctor.hpp")
  root.subcommands.push_back(doctor_command());
#endif
#if __has_include("cli/demo.hpp")
  root.subcommands.push_back(demo_command());
#endif
#if __has_include("cli/audit.hpp")
  root.subcommands.push_back(audit_command());
#endif
#if __has_include("cli/kernels.hpp")
  root.subcommands.push_back(kernels_command());
#endif
#if __has_include("cli/tune.hpp")
  root.subcommands.push_back(tune_command());
#endif
#if __has_include("cli/bench.hpp")
  root.subcommands.push_back(bench_command());
#endif
  return static_cast<int>(dispatch(root, argc, argv));
}
