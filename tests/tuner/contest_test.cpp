#include "tuner/contest.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "support/check.hpp"

using namespace barecuda;

namespace {

/// Candidates named "0", "1"... whose times are given.
struct Scripted final : detail::Candidates {
  explicit Scripted(std::vector<double> given) : times(std::move(given)) {
    for (std::size_t i = 0; i < times.size(); ++i) labels.push_back(std::to_string(i));
  }
  [[nodiscard]] const std::vector<std::string>& names() const override { return labels; }
  double sample(std::size_t index) override {
    if (failures.contains(index)) throw Error(failures[index], "it broke");
    held.insert(index);
    most_held = std::max(most_held, held.size());
    return times[index] * (index == lucky && ++lucky_samples <= 3 ? 0.5 : 1);
  }
  std::string difference(std::size_t index) override { return wrong.contains(index) ? "wrong result" : ""; }
  void release(std::size_t index) override { held.erase(index); }
  TuneResult decide(const TuneOptions& options = {}) { return detail::run_contest({}, *this, options); }

  std::vector<double> times;
  std::vector<std::string> labels;
  std::map<std::size_t, ErrorKind> failures;
  std::set<std::size_t> wrong, held;
  std::size_t most_held = 0, lucky = SIZE_MAX, lucky_samples = 0;
};

}  // namespace

TEST_CASE("the fastest candidate wins only by 5% or more, and few are held at once") {
  std::mt19937 random(11);
  for (int round = 0; round < 100; ++round) {
    std::vector<double> times(1 + random() % 12, 100);
    for (std::size_t i = 1; i < times.size(); ++i) times[i] = 90.5 + static_cast<double>(random() % 40);
    Scripted candidates(times);
    const TuneResult result = candidates.decide();
    const double best = std::ranges::min(times);
    CHECK(result.outcome == (best <= 95 ? TuneOutcome::improved : TuneOutcome::kept_default));
    CHECK_EQ(result.record.chosen_us, best <= 95 ? best : 100);
    CHECK_EQ(times[std::stoull(result.record.choice)], result.record.chosen_us);
    CHECK_EQ(result.timed, times.size());
    CHECK_LE(candidates.most_held, 5);
  }
}

TEST_CASE("luck in the screening does not win") {
  Scripted candidates({100, 99});
  candidates.lucky = 1;
  CHECK_EQ(candidates.decide().record.choice, "0");
}

TEST_CASE("a candidate that fails or gives another result loses, however fast") {
  Scripted candidates({100, 10, 20, 80});
  candidates.failures[1] = ErrorKind::unsupported;
  candidates.wrong = {2};
  const TuneResult result = candidates.decide();
  CHECK_EQ(result.record.choice, "3");
  CHECK(result.rejected == std::vector<std::string>{"1: it broke", "2: wrong result"});

  candidates.failures[1] = ErrorKind::out_of_memory;
  CHECK_REFUSED(candidates.decide(), out_of_memory, "it broke");
  candidates.failures[0] = ErrorKind::unsupported;
  CHECK_REFUSED(candidates.decide(), unsupported, "it broke");
}

TEST_CASE("progress is reported, and can cancel") {
  std::vector<std::size_t> seen;
  const TuneResult result = Scripted({3, 2, 1}).decide({.progress = [&](const TuneProgress& now) {
    CHECK_EQ(now.total, 3);
    seen.push_back(now.done);
    return now.done < 2;
  }});
  CHECK(seen == std::vector<std::size_t>{0, 1, 2});
  CHECK(result.outcome == TuneOutcome::cancelled);
  CHECK_EQ(result.timed, 2);
}
