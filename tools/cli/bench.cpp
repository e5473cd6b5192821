#include "cli/bench.hpp"

#include "bench/host_suites.hpp"
#if __has_include("bench/gemm.hpp")
#include "bench/conv.hpp"
#include "bench/gemm.hpp"
#endif

namespace barecuda::cli {

Command bench_command() {
  return {.name = "bench",
          .help = "Time barecuda against its peer, in one process, after checking each result",
          .subcommands = {bench::launch_command(), bench::transfer_command(),
#if __has_include("bench/gemm.hpp")
                          bench::gemm_command(), bench::conv_command()
#endif
          }};
}

}  // namespace barecuda::cli
