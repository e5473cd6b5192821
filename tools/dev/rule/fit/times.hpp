// The times that `rule_sweep` took on an H100, each with the launch that it belongs to.
#pragma once

#include <istream>
#include <map>
#include <string>
#include <vector>

#include "math/builtin/estimate.hpp"

namespace barecuda::rule {

inline constexpr builtin::Hardware h100{};

/// An error that all of a case's options share changes no choice, so the fits give it only this weight. Much
/// of it is the clock, which falls under load.
inline constexpr double bias_weight = 0.2;

struct Timed {
  builtin::Staged staged;
  builtin::Config config;
  builtin::Geometry geometry;
  double log_time;
};

using Cases = std::map<std::string, std::vector<Timed>>;

[[nodiscard]] Cases read_times(std::istream& in);

[[nodiscard]] const Timed& fastest_of(const std::vector<Timed>& options);

/// The logarithm of the model's estimate.
[[nodiscard]] double log_estimate(const Timed& option, const builtin::Costs& costs);

}  // namespace barecuda::rule
