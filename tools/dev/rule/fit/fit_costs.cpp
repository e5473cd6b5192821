#include "dev/rule/fit/fit_costs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "dev/rule/fit/cost_names.hpp"

namespace barecuda::rule {
namespace {

using builtin::Costs;

/// Estimates this close, as logarithms, count as nearly tied, which makes the loss smooth.
constexpr double tie_width = 0.02;
constexpr double error_weight = 3;
/// Holds a constant near its old value where the times say little about it.
constexpr double inertia = 1e-4;

/// What the rule would lose by its choice, plus its error on the options that are worth choosing.
double loss_of(const std::vector<Timed>& options, const Costs& costs) {
  std::vector<double> estimates(options.size());
  std::ranges::transform(options, estimates.begin(),
                         [&](const Timed& option) { return log_estimate(option, costs); });
  const auto chosen = static_cast<std::size_t>(std::ranges::min_element(estimates) - estimates.begin());
  const double fastest = fastest_of(options).log_time;
  double bias = 0;
  for (std::size_t i = 0; i < options.size(); ++i) bias += estimates[i] - options[i].log_time;
  bias /= static_cast<double>(options.size());
  double chances = 0;
  double regrets = 0;
  double errors = 0;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const double chance = std::exp((estimates[chosen] - estimates[i]) / tie_width);
    const double behind = options[i].log_time - fastest;
    const double error = estimates[i] - options[i].log_time - bias;
    chances += chance;
    regrets += chance * behind * (1 + 4 * behind);
    errors += error * error / (1 + 4 * behind);
  }
  return regrets / chances + bias_weight * bias * bias +
         error_weight * errors / static_cast<double>(options.size());
}

double mean_loss(const Cases& cases, const Costs& costs) {
  double total = 0;
  for (const auto& entry : cases) total += loss_of(entry.second, costs);
  return total / static_cast<double>(cases.size());
}

}  // namespace

/// Scales one constant at a time, by a step that grows while it helps and shrinks when it does not.
Costs fit_costs(const Cases& cases, int rounds) {
  Costs costs = builtin::fitted_costs;
  const std::vector<double*> fields = fields_of(costs);
  std::vector<double> steps(fields.size(), 0.2);
  std::vector<double> drifts(fields.size());
  double loss = mean_loss(cases, costs);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const double before = std::exchange(*fields[i], *fields[i] * std::exp(steps[i]));
      const double tried = mean_loss(cases, costs);
      if (tried + inertia * steps[i] * (2 * drifts[i] + steps[i]) < loss) {
        loss = tried;
        drifts[i] += steps[i];
        steps[i] = std::clamp(1.6 * steps[i], -0.7, 0.7);
      } else {
        *fields[i] = before;
        steps[i] *= std::abs(steps[i]) < 0.004 ? -30 : -0.7;
      }
    }
  }
  return costs;
}

}  // namespace barecuda::rule
