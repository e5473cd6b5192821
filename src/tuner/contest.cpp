#include "tuner/contest.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace barecuda::detail {
namespace {

constexpr double winning_ratio = 0.95;
constexpr std::size_t finalist_count = 3;

struct Entrant {
  std::size_t index = 0;
  double us = 0;
};

double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[(samples.size() - 1) / 2];
}

/// Long work is steadier, and costs more to repeat.
std::size_t samples_within(double budget_us, double each_us, double least, double most) {
  return static_cast<std::size_t>(std::clamp(budget_us / std::max(each_us, 1.0), least, most));
}

class Contest {
 public:
  Contest(const TuningKey& key, Candidates& candidates)
      : candidates_(candidates), result_{.record = {.key = key}} {}

  /// A quick look, to keep only the best few.
  void screen(std::size_t index) {
    attempt(index, [&] {
      std::vector<double> samples{candidates_.sample(index)};
      while (samples.size() < samples_within(3e3, samples[0], 1, 3))
        samples.push_back(candidates_.sample(index));
      ++result_.timed;
      finalists_.push_back({index, median_of(samples)});
    });
    rank();
    if (finalists_.size() <= 1 + finalist_count) return;
    candidates_.release(finalists_.back().index);
    finalists_.pop_back();
  }

  /// Times the finalists afresh, so that luck in the screening counts for nothing, and in turns, so that a
  /// drifting clock favours none.
  void final_rounds() {
    const double default_us = finalists_[0].us;
    std::erase_if(finalists_, [&](const Entrant& entrant) { return entrant.us > default_us; });
    if (finalists_.size() == 1) return;
    std::vector<std::vector<double>> samples(finalists_.size());
    while (samples[0].size() < samples_within(20e3, default_us, 5, 15)) {
      for (std::size_t i = 0; i < samples.size(); ++i)
        samples[i].push_back(candidates_.sample(finalists_[i].index));
    }
    for (std::size_t i = 0; i < samples.size(); ++i) finalists_[i].us = median_of(samples[i]);
    rank();
  }

  TuneResult verdict() {
    const Entrant standard = finalists_[0];
    Entrant winner = standard;
    for (const Entrant& entrant : finalists_) {
      if (winner.index != 0 || entrant.us >= standard.us || entrant.us > winning_ratio * standard.us)
        continue;
      attempt(entrant.index, [&] {
        const std::string difference = candidates_.difference(entrant.index);
        if (!difference.empty()) return reject(entrant.index, difference);
        winner = entrant;
      });
    }
    const auto to_nanoseconds = [](double us) { return std::round(us * 1e3) / 1e3; };
    result_.outcome = winner.index == 0 ? TuneOutcome::kept_default : TuneOutcome::improved;
    result_.record.choice = candidates_.names()[winner.index];
    result_.record.chosen_us = to_nanoseconds(winner.us);
    result_.record.default_us = to_nanoseconds(standard.us);
    return result_;
  }

  [[nodiscard]] const TuneResult& so_far() const noexcept { return result_; }

 private:
  void attempt(std::size_t index, FunctionRef<void()> action) {
    try {
      action();
    } catch (const Error& error) {
      const ErrorKind kind = error.kind();
      // Running out of memory says nothing of a candidate, and a record made without it would last.
      if (index == 0 || kind == ErrorKind::device_fault || kind == ErrorKind::out_of_memory) throw;
      reject(index, error.what());
    }
  }
  void reject(std::size_t index, const std::string& why) {
    result_.rejected.push_back(cat(candidates_.names()[index], ": ", why));
    candidates_.release(index);
  }
  void rank() { std::ranges::sort(finalists_.begin() + 1, finalists_.end(), {}, &Entrant::us); }

  Candidates& candidates_;
  TuneResult result_;
  std::vector<Entrant> finalists_;  // The default, then the others from the fastest.
};

}  // namespace

TuneResult run_contest(const TuningKey& key, Candidates& candidates, const TuneOptions& options) {
  const std::size_t total = candidates.names().size();
  const auto cancelled = [&](std::size_t done) {
    return options.progress && !options.progress({key, done, total});
  };
  Contest contest(key, candidates);
  for (std::size_t index = 0; index < total; ++index) {
    if (cancelled(index)) return contest.so_far();
    contest.screen(index);
  }
  if (cancelled(total)) return contest.so_far();
  contest.final_rounds();
  return contest.verdict();
}

}  // namespace barecuda::detail
