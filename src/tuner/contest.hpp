#pragma once

#include <barecuda/tuner.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace barecuda::detail {

/// The candidates for one problem, by index; 0 is the default. An `Error` from any other rules it out.
class Candidates {
 public:
  virtual ~Candidates() = default;
  [[nodiscard]] virtual const std::vector<std::string>& names() const = 0;
  /// One measurement, in microseconds.
  virtual double sample(std::size_t index) = 0;
  /// How its result differs from the default's; empty if they agree.
  virtual std::string difference(std::size_t index) = 0;
  /// It is out of the contest, so what it holds can go.
  virtual void release(std::size_t index) = 0;
};

/// Decides which candidate to use. It knows nothing of devices, and fills in all of the result but `reason`.
TuneResult run_contest(const TuningKey& key, Candidates& candidates, const TuneOptions& options);

}  // namespace barecuda::detail
