// What the suites of the operations share: flags, the loop over modes and shapes, the timing and the report.
// Where their peer is PyTorch, `peer_us` is null until tools/bench/peers.py fills it in.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/duel.hpp"
#include "cli/command.hpp"
#include "cli/shapes.hpp"

namespace barecuda::bench {

struct OpMode {
  std::string name;
  DType type = DType::f16;
  double error_limit = 0;
};

/// One copy of a case's operands.
struct OpInstance {
  std::function<void()> run;
  AnyView out;  ///< Flat and contiguous. It is filled with NaN before the run that is checked.
  /// |out - reference| / |reference| over a sample of the outputs, against FP64.
  std::function<double()> error;
};

struct OpCase {
  std::int64_t input_bytes =
      0;  ///< Of one instance. Runs rotate through enough of them to fill the L2 twice.
  std::function<OpInstance()> instantiate;
  double unavoidable_error = 0;  ///< What rounding the exact answer may add to the mode's limit.
};

struct OpSuite {
  std::string name;  ///< Of the command, and of its section in a shape file.
  std::string help;
  std::vector<cli::ShapeColumn> columns;
  std::vector<OpMode> modes;
  /// Its arguments outlive the case.
  std::function<OpCase(const Gpu&, const OpMode&, const RandomOperands&, const cli::ShapeRow&)> make_case;
  /// A peer on the vendor libraries, which takes turns with the case in this process.
  decltype(make_case) make_peer{};
};

cli::Command op_suite_command(const OpSuite& suite);

}  // namespace barecuda::bench
