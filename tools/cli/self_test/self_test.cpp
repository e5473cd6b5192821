// A fault ruins a process's use of the GPU, and a broken driver may crash it. So the checks run in child
// processes, and when one ends early, another takes its place. Several run at once, because most of the time
// goes into the driver's compiling of PTX for the tiers below the GPU's own.
#include "cli/self_test/self_test.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <thread>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/json_reader.hpp"
#include "base/os/process.hpp"
#include "cli/print.hpp"
#include "cli/self_test/worker.hpp"
#include "cli/toolchain/process.hpp"

namespace barecuda::cli {
namespace {

using detail::cat;
using detail::Json;
using detail::JsonReader;

constexpr std::array built_tiers{Tier::sm75, Tier::sm80, Tier::sm90, Tier::sm90a};

/// What the parent keeps. It holds no context, since a GPU may be set to allow only one.
struct TestedGpu {
  explicit TestedGpu(const Gpu& gpu)
      : driver(gpu.driver()), device(gpu.info()), free_bytes(gpu.memory().free_bytes) {}
  /// One for each core, while each has a gibibyte of device memory for its context.
  [[nodiscard]] std::size_t room_for_processes() const {
    return std::clamp<std::size_t>(
        std::min<std::size_t>(std::thread::hardware_concurrency(), free_bytes >> 30U), 1, 16);
  }

  DriverInfo driver;
  DeviceInfo device;
  std::size_t free_bytes;
};

bool is_chosen(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() || std::ranges::find(names, name) != names.end();
}

/// The last checks have the most PTX to compile, so they begin first.
std::vector<Job> jobs_for(const DeviceInfo& device, const SelfTest& chosen) {
  std::vector<Tier> tiers;
  for (const Tier tier : built_tiers) {
    if (!is_chosen(chosen.tiers, to_string(tier))) continue;
    const bool runs = tier.target.ptx_runs_on(device.capability);
    if (!runs && !chosen.tiers.empty()) {
      detail::fail(ErrorKind::unsupported, "this GPU has compute capability ", device.capability,
                   " and cannot run the tier ", tier, "; leave out --tier to test those that it can");
    }
    if (runs) tiers.push_back(tier);
  }
  std::vector<Job> jobs;
  for (const Check& check : all_checks()) {
    if (!is_chosen(chosen.checks, check.name)) continue;
    for (const Tier tier : tiers) jobs.push_back({&check, tier});
  }
  std::ranges::reverse(jobs);
  return jobs;
}

using Verdicts = std::map<std::string, Json>;  ///< By job.

/// Runs one child to its end, and returns a verdict on each job that it claimed.
Verdicts run_child(const std::vector<std::string>& command, std::span<const Job> jobs) {
  const toolchain::Scratch scratch;
  const std::filesystem::path output = scratch.path() / "output";
  const int status = detail::os::run_program({command, detail::os::environment(), ".", output});

  Verdicts verdicts;
  std::string claimed;
  const std::string text = detail::read_file(output);
  for (const std::string_view line : detail::split(text, '\n')) {
    if (line.starts_with(claim_prefix)) {
      claimed = detail::trim(line.substr(claim_prefix.size()));
    } else if (line.starts_with("{\"check\"")) {
      verdicts[std::exchange(claimed, {})] = Json::parse(line, "a verdict", ErrorKind::invalid_file);
    } else if (!line.empty()) {
      std::fprintf(stderr, "%s\n", std::string(line).c_str());  // It may hold paths, so the report does not.
    }
  }
  if (const auto job = std::ranges::find(jobs, claimed, &Job::name); job != jobs.end())
    verdicts[claimed] =
        Verdict{job->check->name, job->tier, "failed", cat("its process ended with status ", status)}.json();
  return verdicts;
}

Verdicts run_children(std::vector<std::string> command, std::span<const Job> jobs, std::size_t processes) {
  const toolchain::Scratch shared;
  command.push_back(cat("--share=", shared.path()));
  const auto has_unclaimed = [&] {
    return !std::ranges::all_of(
        jobs, [&](const Job& job) { return std::filesystem::exists(shared.path() / job.name()); });
  };
  // A child that claims nothing could not open the GPU, which may allow only one process. Others do its part.
  const auto keep_a_child_running = [&] {
    Verdicts all;
    while (has_unclaimed()) {
      Verdicts some = run_child(command, jobs);
      if (some.empty()) break;
      all.merge(some);
    }
    return all;
  };
  std::vector<std::future<Verdicts>> children;
  while (children.size() < std::min(processes, jobs.size()))
    children.push_back(std::async(std::launch::async, keep_a_child_running));
  Verdicts verdicts;
  for (auto& child : children) verdicts.merge(child.get());
  for (const Job& job : jobs)
    verdicts.try_emplace(job.name(),
                         Verdict{job.check->name, job.tier, "failed", "no process could run it"}.json());
  return verdicts;
}

std::string verdict_line(const JsonReader& verdict) {
  const std::string& result = verdict["result"].string();
  std::array<char, 160> text{};
  std::snprintf(text.data(), text.size(), "%-6s %-22s %s", verdict["tier"].string().c_str(),
                verdict["check"].string().c_str(), result == "failed" ? "FAILED" : result.c_str());
  std::string line = text.data();
  if (const auto reason = verdict.find("reason")) return cat(line, ": ", reason->string());
  const auto error = verdict.find("error");
  if (!error) return line;
  std::snprintf(text.data(), text.size(), ": error %.1e, limit %.1e", error->number(),
                verdict["limit"].number());
  return line + text.data();
}

/// It holds nothing that identifies a machine or its owner: no path, host name, UUID or PCI address.
Json report_of(const TestedGpu& gpu, Json::Array verdicts, bool passed, double seconds) {
  const DeviceInfo& device = gpu.device;
  return Json::Object{{"format", 1},
                      {"barecuda", version()},
                      {"passed", passed},
                      {"seconds", seconds},
                      {"driver", Json::Object{{"provider", gpu.driver.provider},
                                              {"release", to_string(gpu.driver.release)},
                                              {"cuda", to_string(gpu.driver.cuda)}}},
                      {"device", Json::Object{{"name", device.name},
                                              {"capability", to_string(device.capability)},
                                              {"sm_count", device.sm_count},
                                              {"memory_bytes", device.memory_bytes}}},
                      {"checks", std::move(verdicts)}};
}

Exit supervise(const TestedGpu& gpu, const std::vector<std::string>& command, std::vector<Job> jobs,
               std::size_t processes, bool json) {
  const auto start = std::chrono::steady_clock::now();
  if (!json) {
    print_line(gpu.device.name, ", compute capability ", gpu.device.capability, ", driver ",
               gpu.driver.release, gpu.driver.provider == "nvidia" ? "" : " (SIMULATOR, not a GPU)");
  }
  std::fflush(stdout);
  Verdicts by_job = run_children(command, jobs, processes);
  std::ranges::sort(jobs, {}, [](const Job& job) { return std::pair(job.tier, job.check); });
  Json::Array verdicts;
  std::map<std::string, int> results;
  for (const Job& job : jobs) {
    const JsonReader fields(verdicts.emplace_back(std::move(by_job.at(job.name()))), "a verdict",
                            ErrorKind::invalid_file);
    ++results[fields["result"].string()];
    if (!json) print_line(verdict_line(fields));
  }
  const auto elapsed =
      std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  const double seconds = static_cast<double>(elapsed.count()) / 1000;
  const bool passed = results["failed"] == 0;
  if (json) {
    print_line(report_of(gpu, std::move(verdicts), passed, seconds).dump(2));
  } else {
    print_line(results["passed"], " passed, ", results["failed"], " failed and ", results["skipped"],
               " skipped, in ", seconds, " s.",
               passed ? "" : " Please send us the report that --json prints.");
  }
  return passed ? Exit::fine : Exit::failed;
}

}  // namespace

std::vector<Parameter> SelfTest::parameters(const std::vector<Parameter>& more) {
  std::vector<std::string> check_names;
  for (const Check& check : all_checks()) check_names.push_back(check.name);
  std::vector<std::string> tier_names;
  tier_names.reserve(built_tiers.size());
  for (const Tier tier : built_tiers) tier_names.push_back(to_string(tier));
  std::vector<Parameter> all{
      {"--self-test", &wanted, "Check each operation, on each tier that the GPU runs, against FP64 answers"},
      {.name = "--check", .target = &checks, .help = "Run only these checks", .choices = check_names},
      {.name = "--tier", .target = &tiers, .help = "Check only these tiers", .choices = tier_names},
      {"--timeout", &timeout_seconds, "The seconds after which a check has failed (default: 120)"},
      {"-j,--jobs", &processes, "How many processes check at once (default: one a core, up to 16)"},
      {"--in-process", &in_process,
       "Run the checks in this process, as a debugger needs. It prints lines of JSON, and stops at a fault"},
      {"--share", &shared,
       "With --in-process, skip the checks that another process has claimed in this folder"}};
  for (std::size_t i = 1; i < all.size(); ++i) all[i].needs = "--self-test";
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Exit SelfTest::run(const GpuFlags& flags, bool json) const {
  constexpr std::int64_t day = 86400;
  if (timeout_seconds < 1 || timeout_seconds > day)
    detail::fail(ErrorKind::invalid_argument, "--timeout is ", timeout_seconds, "; give 1 to ", day,
                 " seconds");
  if (processes < 0) detail::fail(ErrorKind::invalid_argument, "--jobs is ", processes, "; give 1 or more");
  Profile profile = flags.profile();
  profile.engine = Engine::builtin;
  const Options options = flags.options();
  if (in_process) {
    const Gpu gpu = Gpu::open(flags.device, profile, options);
    const bool fine =
        run_jobs(gpu, jobs_for(gpu.info(), *this), shared, std::chrono::seconds(timeout_seconds));
    return fine ? Exit::fine : Exit::failed;
  }

  std::vector<std::string> command{cat(detail::os::program_path()),
                                   "doctor",
                                   "--self-test",
                                   "--in-process",
                                   cat("--timeout=", timeout_seconds),
                                   cat("--device=", flags.device),
                                   cat("--profile=", flags.profile_name)};
  if (!options.driver_path.empty()) command.push_back(cat("--driver=", options.driver_path));
  for (const std::string& check : checks) command.push_back("--check=" + check);
  for (const std::string& tier : tiers) command.push_back("--tier=" + tier);
  const TestedGpu gpu(Gpu::open(flags.device, profile, options));
  return supervise(gpu, command, jobs_for(gpu.device, *this),
                   processes != 0 ? static_cast<std::size_t>(processes) : gpu.room_for_processes(), json);
}

}  // namespace barecuda::cli
