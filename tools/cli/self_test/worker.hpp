#pragma once

#include <barecuda/gpu.hpp>

#include <chrono>
#include <filesystem>
#include <span>

#include "base/json.hpp"
#include "cli/self_test/checks.hpp"

namespace barecuda::cli {

/// One check on one tier.
struct Job {
  const Check* check;
  Tier tier;
  [[nodiscard]] std::string name() const { return to_string(tier) + '-' + check->name; }
};

/// A job's outcome, as the report has it.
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

/// A process that shares its jobs prints this and a job's name before it begins that job.
inline constexpr std::string_view claim_prefix = "claimed ";

/// Runs the jobs in this process with `gpu`'s profile and options, and prints each verdict as a line of JSON
/// as soon as it has it. With a `shared` folder, it runs only those that it is the first to claim there. It
/// stops after a fault, which ruins the process's use of the GPU, and ends the process if a job outlasts
/// `patience`. Returns whether none failed.
bool run_jobs(const Gpu& gpu, std::span<const Job> jobs, const std::filesystem::path& shared,
              std::chrono::seconds patience);

}  // namespace barecuda::cli
