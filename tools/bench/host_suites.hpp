#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/gpu.hpp>

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace barecuda::bench {

cli::Command launch_command();
cli::Command transfer_command();
cli::Command load_command();

/// One case of a suite that is timed by the host's clock. Results are compared exactly before timing.
struct HostRow {
  std::string name{};
  double ours_us = 0;
  double peer_us = 0;
  std::optional<double> ceiling_us{};
};

/// A side of a comparison: it does one round, and returns the microseconds that count.
using Side = detail::FunctionRef<double()>;

/// The median of each side, after a warm-up. The side that goes first rotates.
std::vector<double> alternate(std::initializer_list<Side> sides, int rounds);

/// The sample that this fraction of them lie below; with 1, the largest. There must be at least one.
double quantile(std::vector<double> samples, double fraction);

double microseconds_of(detail::FunctionRef<void()> action);

cli::Command host_suite_command(const std::string& suite, const std::string& help,
                                std::vector<HostRow> (*measure)(const Gpu&));

}  // namespace barecuda::bench
