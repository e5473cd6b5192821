// A fault ruins a process's use of the GPU, and a broken driver may crash it. So each tier's checks run in a
// child process, and when one ends early, another takes up the checks that are left.
#include "cli/self_test/self_test.hpp"

#include <algorithm>
#include <array>
#include <map>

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
using Checks = std::vector<const Check*>;

constexpr std::array built_tiers{Tier::sm75, Tier::sm80, Tier::sm90, Tier::sm90a};

/// What the parent keeps. It holds no context, since a GPU may be set to allow only one.
struct TestedGpu {
  explicit TestedGpu(const Gpu& gpu) : driver(gpu.driver()), device(gpu.info()) {}
  DriverInfo driver;
  DeviceInfo device;
};

bool is_chosen(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() || std::ranges::find(names, name) != names.end();
}

std::vector<Tier> tiers_to_test(const TestedGpu& gpu, const std::vector<std::string>& names) {
  std::vector<Tier> tiers;
  for (const Tier tier : built_tiers) {
    if (!is_chosen(names, to_string(tier))) continue;
    const bool runs = tier.target.ptx_runs_on(gpu.device.capability);
    if (!runs && !names.empty()) {
      detail::fail(ErrorKind::unsupported, "this GPU has compute capability ", gpu.device.capability,
                   " and cannot run the tier ", tier, "; leave out --tier to test those that it can");
    }
    if (runs) tiers.push_back(tier);
  }
  return tiers;
}

/// Runs a child on the checks, and returns the verdicts on as many of the first as it reached: one at least.
Json::Array run_child(std::vector<std::string> command, Tier tier, std::span<const Check* const> checks) {
  command.insert(command.end(), {"--tier", to_string(tier), "--check"});
  for (const Check* check : checks) command.push_back(check->name);
  const toolchain::Scratch scratch;
  const std::filesystem::path output = scratch.path() / "output";
  const int status = detail::os::run_program({command, detail::os::environment(), ".", output});

  Json::Array verdicts;
  const std::string text = detail::read_file(output);
  for (const std::string_view line : detail::split(text, '\n')) {
    if (line.starts_with("{\"check\"")) {
      verdicts.push_back(Json::parse(line, "a verdict", ErrorKind::invalid_file));
    } else if (!line.empty()) {
      std::fprintf(stderr, "%s\n", std::string(line).c_str());  // It may hold paths, so the report does not.
    }
  }
  const bool gave_up = status == static_cast<int>(Exit::failed) && !verdicts.empty();
  if (verdicts.size() < checks.size() && !gave_up) {
    const Verdict crashed{checks[verdicts.size()]->name, tier, "failed",
                          cat("its process ended with status ", status)};
    verdicts.push_back(crashed.json());
  }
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

Exit supervise(const TestedGpu& gpu, const std::vector<std::string>& command, const std::vector<Tier>& tiers,
               const Checks& checks, bool json) {
  const auto start = std::chrono::steady_clock::now();
  if (!json) {
    print_line(gpu.device.name, ", compute capability ", gpu.device.capability, ", driver ",
               gpu.driver.release, gpu.driver.provider == "nvidia" ? "" : " (SIMULATOR, not a GPU)");
  }
  Json::Array verdicts;
  std::map<std::string, int> results;
  for (const Tier tier : tiers) {
    for (std::size_t done = 0; done < checks.size();) {
      std::fflush(stdout);
      for (Json& verdict : run_child(command, tier, std::span(checks).subspan(done))) {
        const JsonReader fields(verdict, "a verdict", ErrorKind::invalid_file);
        ++results[fields["result"].string()];
        if (!json) print_line(verdict_line(fields));
        verdicts.push_back(std::move(verdict));
        ++done;
      }
    }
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
      {"--in-process", &in_process,
       "Run the checks in this process, as a debugger needs. It prints lines of JSON, and stops at a fault"}};
  for (std::size_t i = 1; i < all.size(); ++i) all[i].needs = "--self-test";
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Exit SelfTest::run(const GpuFlags& flags, bool json) const {
  constexpr std::int64_t day = 86400;
  if (timeout_seconds < 1 || timeout_seconds > day)
    detail::fail(ErrorKind::invalid_argument, "--timeout is ", timeout_seconds, "; give 1 to ", day,
                 " seconds");
  Profile profile = flags.profile();
  profile.engine = Engine::builtin;
  Checks chosen;
  for (const Check& check : all_checks()) {
    if (is_chosen(checks, check.name)) chosen.push_back(&check);
  }
  const Options options = flags.options();
  if (in_process) {
    const Gpu gpu = Gpu::open(flags.device, profile, options);
    bool fine = true;
    for (const Tier tier : tiers_to_test(TestedGpu(gpu), tiers))
      fine = !gpu.health() && run_checks(gpu, tier, chosen, std::chrono::seconds(timeout_seconds)) && fine;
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
  const TestedGpu gpu(Gpu::open(flags.device, profile, options));
  return supervise(gpu, command, tiers_to_test(gpu, tiers), chosen, json);
}

}  // namespace barecuda::cli
