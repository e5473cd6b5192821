#include "cli/self_test/worker.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <future>

#include "cli/command.hpp"
#include "cli/print.hpp"
#include "core/core.hpp"

namespace barecuda::cli {
namespace {

using detail::Json;
using trials::Arrangement;

void run_trials(const Gpu& gpu, const Check& check, Verdict& verdict) {
  constexpr std::array strided{Arrangement::dense, Arrangement::scattered, Arrangement::padded,
                               Arrangement::misaligned};
  const std::size_t count = gpu.driver().provider == "nvidia" ? 16 : 2;
  for (std::size_t seed = 0; seed < count && verdict.reason.empty(); ++seed) {
    const Arrangement arrangement = strided.at(seed % strided.size());
    const bool usable = check.takes_strides || arrangement == Arrangement::misaligned;
    trials::Trial trial(gpu, seed, usable ? arrangement : Arrangement::dense);
    ++verdict.trials;
    check.scenario(trial);
    trial.enqueue(gpu);
    const trials::Trial::Memory memory = trial.download(gpu);
    verdict.worst = trials::Deviation::worse(verdict.worst, trial.deviation(memory));
    verdict.reason = trial.problem(memory);
  }
}

Json::Array images_loaded_by(const Gpu& gpu) {
  using detail::Ledger;
  const Ledger::Contents contents = Ledger::read(detail::state_of(gpu));
  Json::Array images;
  for (const Ledger::Entry& image : contents.lists.at(static_cast<std::size_t>(Ledger::List::artifacts)))
    images.emplace_back(
        Json::Object{{"area", image.source}, {"image", image.choice}, {"sha256", image.subject}});
  return images;
}

Verdict run_check(const Gpu& model, Tier tier, const Check& check) {
  Verdict verdict{check.name, tier};
  if (tier < check.least_tier)
    return {check.name, tier, "skipped", detail::cat("this mode needs the tier ", check.least_tier)};
  // A Gpu of its own loads just the images that this check runs.
  std::optional<Gpu> gpu;
  try {
    Options options = model.options();
    options.tier_limit = tier;
    run_trials(gpu.emplace(Gpu::open(model.info().ordinal, model.profile(), options)), check, verdict);
  } catch (const std::exception& error) {
    verdict.reason = error.what();
  }
  if (gpu) verdict.images = images_loaded_by(*gpu);
  verdict.result = verdict.reason.empty() ? "passed" : "failed";
  return verdict;
}

void print_now(const std::string& line) {
  print_line(line);
  std::fflush(stdout);
}

}  // namespace

Json Verdict::json() const {
  return Json::Object{{"check", check},
                      {"tier", to_string(tier)},
                      {"result", result},
                      {"reason", reason.empty() ? Json() : Json(reason)},
                      {"trials", trials},
                      {"error", worst && std::isfinite(worst->error) ? Json(worst->error) : Json()},
                      {"limit", worst ? Json(worst->limit) : Json()},
                      {"images", images}};
}

bool run_jobs(const Gpu& gpu, std::span<const Job> jobs, const std::filesystem::path& shared,
              std::chrono::seconds patience) {
  bool fine = true;
  for (const Job& job : jobs) {
    if (!shared.empty()) {
      if (!std::filesystem::create_directory(shared / job.name())) continue;
      print_now(detail::cat(claim_prefix, job.name()));
    }
    auto running = std::async(std::launch::async, [&] { return run_check(gpu, job.tier, *job.check); });
    const bool hangs = running.wait_for(patience) != std::future_status::ready;
    const Verdict verdict = hangs ? Verdict{job.check->name, job.tier, "failed",
                                            detail::cat("it had not finished after ", patience.count(), " s")}
                                  : running.get();
    print_now(verdict.json().dump(0));
    if (hangs) std::_Exit(static_cast<int>(Exit::failed));  // Nothing else stops a kernel.
    if (gpu.health()) return false;
    fine = fine && verdict.result != "failed";
  }
  return fine;
}

}  // namespace barecuda::cli
