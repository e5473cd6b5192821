// Timing the candidates for a product, a convolution or work of your own, and keeping the fastest.
#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/export.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/tuning_store.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace barecuda {

/// How far the tuning of one problem has come.
struct TuneProgress {
  const TuningKey& key;   ///< The problem. The reference is good only during the call.
  std::size_t done = 0;   ///< Candidates timed so far, of this problem's `total`.
  std::size_t total = 0;  ///< The candidates that this problem has.
};

/// Whether a `Tuner` times again what it knows, and how it reports progress.
struct TuneOptions {
  bool force = false;  ///< Times even what the store has a usable record for.
  /// Called before each candidate, and once more before the record is saved. Return false to cancel.
  std::function<bool(const TuneProgress&)> progress{};
};

/// How the tuning of one problem ended.
enum class TuneOutcome {
  reused,        ///< The store had a usable record; nothing was timed.
  kept_default,  ///< Nothing beat the default. That is saved too, so that it is not timed again.
  improved,      ///< A faster candidate was found, and saved.
  cancelled,     ///< Nothing was saved for this problem.
};

/// The outcome's name, for a log.
BARECUDA_API std::string_view to_string(TuneOutcome outcome) noexcept;

/// What `Tuner::tune` did for one problem.
struct TuneResult {
  TuneOutcome outcome = TuneOutcome::cancelled;  ///< How it ended.
  TuningRecord record{};                         ///< The choice and its times, unless it was cancelled.
  std::string reason{};                          ///< Where a reused record came from, or why there was none.
  std::size_t timed = 0;                         ///< How many candidates were timed.
  std::vector<std::string> rejected{};           ///< Candidates that failed or gave a wrong result, and how.
};

/// One way to do an application's work. `run` only enqueues, since it is captured, and may be called often.
struct Variant {
  std::string name{};                        ///< What the store keeps, so it must stay the same between runs.
  std::function<void(const Stream&)> run{};  ///< Enqueues the work on the stream that it is given.
};

/// An application's own variants, and how to compare their results.
struct Trial {
  TuningKey key{};                  ///< What the choice is saved under. Start from `TuningKey::of`.
  std::vector<Variant> variants{};  ///< The first is the default.
  AnyView output{};                 ///< Contiguous, and written by every variant.
  /// How far a floating-point element may be from the default's, relative to its own size plus the output's
  /// root mean square. Other types must be equal.
  double tolerance = 1e-4;
  /// For work done in place: restores the input before each run. Without it the output is filled with NaN.
  std::function<void(const Stream&)> reset{};
};

/// Times candidates as graph replays from a cold L2, and saves the choice in the store. The default stays
/// unless one that gives the same result takes at least 5% less time. Tune on an otherwise idle GPU.
class BARECUDA_API Tuner {
 public:
  /// A tuner that saves into `store`. It times nothing until `tune` is called.
  Tuner(const Gpu& gpu, const TuningStore& store, TuneOptions options = {})
      : gpu_(gpu), store_(store), options_(std::move(options)) {}

  // NOLINTBEGIN(modernize-use-nodiscard): they are called for the record that they save
  /// @{
  /// Times the spec's engine on random operands, with prepared weights. It blocks, and timing is refused
  /// inside a capture. A failure of the default passes through, and nothing is saved.
  TuneResult tune(const Matmul& spec) const;
  TuneResult tune(const Conv2d& spec) const;
  /// @}
  /// Times your own variants. `record.choice` names the variant to use. After timing, the output's content is
  /// unspecified.
  TuneResult tune(const Trial& trial) const;

  /// Tunes exactly the specs that a planner on this store found no record for, up to a cancellation.
  template <class Planner>
  std::vector<TuneResult> tune_misses(const Planner& planner) const {
    std::vector<TuneResult> results;
    for (const auto& spec : planner.misses()) {
      if (results.emplace_back(tune(spec)).outcome == TuneOutcome::cancelled) break;
    }
    return results;
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  Gpu gpu_;
  TuningStore store_;
  TuneOptions options_;
};

}  // namespace barecuda
