#pragma once

#include <barecuda/gpu.hpp>

#include <chrono>
#include <span>

#include "base/json.hpp"
#include "cli/self_test/checks.hpp"

namespace barecuda::cli {

/// One check on one tier, as the report has it.
struct Verdict {
  std::string check{};
  Tier tier{};
  std::string result{};  ///< "passed", "failed" or "skipped".
  std::string reason{};
  int trials = 0;
  std::optional<trials::Deviation> worst{};
  detail::Json::Array images{};

  [[nodiscard]] detail::Json json() const;
};

/// Runs the checks in this process with `gpu`'s profile and options, and prints each verdict as a line of
/// JSON as soon as it has it. It stops after a fault, which no process survives, and ends the process if a
/// check outlasts `patience`. Returns whether none failed.
bool run_checks(const Gpu& gpu, Tier tier, std::span<const Check* const> checks,
                std::chrono::seconds patience);

}  // namespace barecuda::cli
