#include "cli/bench.hpp"

#include "bench/attention.hpp"
#include "bench/conv.hpp"
#include "bench/gemm.hpp"
#include "bench/host_suites.hpp"
#include "bench/lstm.hpp"
#include "bench/quantized.hpp"
#include "bench/row_suites.hpp"

namespace barecuda::cli {

Command bench_command() {
  return {.name = "bench",
          .help = "Time barecuda against its peer, in one process, after checking each result",
          .subcommands = {bench::launch_command(), bench::transfer_command(), bench::load_command(),
                          bench::gemm_command(), bench::conv_command(), bench::attention_command(),
                          bench::norm_command(), bench::softmax_command(), bench::lstm_command(),
                          bench::quantized_command()}};
}

}  // namespace barecuda::cli
