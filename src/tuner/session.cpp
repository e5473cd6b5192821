#include "tuner/session.hpp"

#include <map>

#include "core/core.hpp"
#include "store/records.hpp"
#include "tuner/cold_timer.hpp"
#include "tuner/contest.hpp"
#include "tuner/operands.hpp"

namespace barecuda {
namespace detail {
namespace {

class DeviceCandidates final : public Candidates {
 public:
  DeviceCandidates(const Gpu& gpu, Workload work) : gpu_(gpu), work_(std::move(work)), timer_(gpu) {}

  [[nodiscard]] const std::vector<std::string>& names() const override { return work_.names; }

  double sample(std::size_t index) override {
    const Graph& warm = graph(index);
    if (work_.reset) work_.reset(gpu_);
    return timer_.microseconds(warm) / static_cast<double>(work_.runs);
  }

  std::string difference(std::size_t index) override {
    run_afresh(graph(0));
    const AnyView expected = copy_of(gpu_, work_.output);
    run_afresh(graph(index));
    return first_difference(gpu_, work_.output, expected, work_.tolerance);
  }

  void release(std::size_t index) override { graphs_.erase(index); }

 private:
  /// The first replay uploads the graph and loads its kernels, so it is never timed.
  const Graph& graph(std::size_t index) {
    if (!graphs_.contains(index)) run_afresh(graphs_.emplace(index, work_.record(index)).first->second);
    return graphs_.at(index);
  }

  void run_afresh(const Graph& graph) const {
    work_.reset ? work_.reset(gpu_) : poison(gpu_, work_.output);
    graph.launch(gpu_);
  }

  Gpu gpu_;
  Workload work_;
  ColdTimer timer_;
  std::map<std::size_t, Graph> graphs_;
};

}  // namespace

TuneResult tune_or_reuse(const Gpu& gpu, const TuningStore& store, const TuneOptions& options,
                         const TuningKey& key, FunctionRef<bool(const std::string&)> usable,
                         FunctionRef<Workload()> make_workload) {
  check_record({.key = key});
  const TuningLookup lookup =
      options.force ? TuningLookup{.reason = "asked to time it again"} : store.find(key, usable);
  if (lookup.record)
    return {.outcome = TuneOutcome::reused, .record = *lookup.record, .reason = lookup.reason};

  refuse_in_capture(*state_of(gpu).device, "tuning", "tune before the capture, or tune its misses after it");
  DeviceCandidates candidates(gpu, make_workload());
  TuneResult result = run_contest(key, candidates, options);
  result.reason = lookup.reason;
  if (result.outcome != TuneOutcome::cancelled) store.save(result.record);
  return result;
}

}  // namespace detail

std::string_view to_string(TuneOutcome outcome) noexcept {
  switch (outcome) {
    case TuneOutcome::reused: return "reused";
    case TuneOutcome::kept_default: return "kept_default";
    case TuneOutcome::improved: return "improved";
    default: return "cancelled";
  }
}

}  // namespace barecuda
