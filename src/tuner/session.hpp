#pragma once

#include <barecuda/tuner.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace barecuda::detail {

/// Candidates as work on a `Gpu`'s stream.
struct Workload {
  std::vector<std::string> names{};
  /// Records a candidate: `runs` runs in a row, each on operands of its own.
  std::function<Graph(std::size_t index)> record{};
  std::size_t runs = 1;
  AnyView output{};  ///< Of any one of those runs.
  double tolerance = 0;
  std::function<void(const Stream&)> reset{};  ///< As in `Trial`.
};

/// Reuses a `usable` record, or else makes the workload, times it and saves the choice.
TuneResult tune_or_reuse(const Gpu& gpu, const TuningStore& store, const TuneOptions& options,
                         const TuningKey& key, FunctionRef<bool(const std::string&)> usable,
                         FunctionRef<Workload()> make_workload);

}  // namespace barecuda::detail
