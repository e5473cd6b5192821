// Fits the constants of the estimate to the times that `rule_sweep` took on an H100.
//
// usage: rule_fit ROUNDS < TIMES > costs.cpp
//
// It starts from the present constants. With 0 rounds it lists how the present rule does on each case
// instead.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <map>
#include <numeric>
#include <sstream>

#include "dev/rule/case.hpp"
#include "dev/rule/fit/cost_names.hpp"
#include "math/builtin/choose.hpp"
#include "math/builtin/estimate.hpp"
#include "math/builtin/pieces.hpp"

namespace barecuda::rule {
namespace {

using builtin::Costs;

constexpr builtin::Hardware h100{};

/// Estimates this close, as logarithms, count as nearly tied, which makes the loss smooth.
constexpr double tie_width = 0.02;
constexpr double error_weight = 3;
/// An error that all of a case's options share changes no choice. Much of it is the clock, which falls under
/// load.
constexpr double bias_weight = 0.2;
/// Holds a constant near its old value where the times say little about it.
constexpr double inertia = 1e-4;

struct Timed {
  builtin::Staged staged;
  builtin::Config config;
  builtin::Geometry geometry;
  double log_time;
};

using Cases = std::map<std::string, std::vector<Timed>>;

Cases read_times(std::istream& in) {
  std::map<std::string, std::map<std::string, double>> times;
  for (std::string name, config, rest;
       std::getline(in, name, '\t') && std::getline(in, config, '\t') && std::getline(in, rest);) {
    times[name][config] = std::stod(rest);
  }
  Cases cases;
  for (const auto& [name, of_config] : times) {
    const builtin::Product product = product_of(parse_case(name));
    for (const auto& [text, time] : of_config) {
      const std::optional<builtin::Option> option = builtin::option_named(product, h100, text);
      if (!option) continue;
      const std::vector<builtin::Piece> pieces = builtin::cut_into_pieces(product, option->config.staging);
      const builtin::Staged& staged = pieces.front().staged;
      if (pieces.size() == 1)
        cases[name].push_back(
            {staged, option->config, lay_out(staged.product, option->config, h100).value(), std::log(time)});
    }
  }
  if (cases.empty())
    throw std::invalid_argument("standard input holds no times; pipe in those of rule_sweep");
  return cases;
}

const Timed& fastest_of(const std::vector<Timed>& options) {
  return *std::ranges::min_element(options, {}, &Timed::log_time);
}

struct Score {
  double loss = 0;
  double regret = 0;  ///< The logarithm of the chosen option's time over the fastest's.
  std::size_t chosen = 0;
};

/// What the rule would lose by its choice, plus its error on the options that are worth choosing.
Score score(const std::vector<Timed>& options, const Costs& costs) {
  std::vector<double> estimates(options.size());
  std::ranges::transform(options, estimates.begin(), [&](const Timed& option) {
    return std::log(fitted_estimate(option.staged, option.config, option.geometry, h100, costs,
                                    builtin::Neighbours::same));
  });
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
  return {regrets / chances + bias_weight * bias * bias +
              error_weight * errors / static_cast<double>(options.size()),
          options[chosen].log_time - fastest, chosen};
}

double mean_over(const Cases& cases, const Costs& costs, double Score::* part) {
  double total = 0;
  for (const auto& entry : cases) total += score(entry.second, costs).*part;
  return total / static_cast<double>(cases.size());
}

/// Scales one constant at a time, by a step that grows while it helps and shrinks when it does not.
Costs fit(const Cases& cases, int rounds) {
  Costs costs = builtin::fitted_costs;
  const std::vector<double*> fields = fields_of(costs);
  std::vector<double> steps(fields.size(), 0.2);
  std::vector<double> drifts(fields.size());
  double loss = mean_over(cases, costs, &Score::loss);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const double before = std::exchange(*fields[i], *fields[i] * std::exp(steps[i]));
      const double tried = mean_over(cases, costs, &Score::loss);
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

void list(const Cases& cases) {
  for (const auto& [name, options] : cases) {
    const Score result = score(options, builtin::fitted_costs);
    const Timed& fastest = fastest_of(options);
    std::printf("%.2f\t%s\t%s\t%s\t%.1f\n", std::exp(result.regret), name.c_str(),
                to_string(options[result.chosen].config).c_str(), to_string(fastest.config).c_str(),
                std::exp(fastest.log_time));
  }
}

}  // namespace
}  // namespace barecuda::rule

int main(int argc, char** argv) try {
  using namespace barecuda::rule;
  if (argc != 2) throw std::invalid_argument("usage: rule_fit ROUNDS < TIMES > costs.cpp");
  const int rounds = std::stoi(argv[1]);
  const Cases cases = read_times(std::cin);
  const Costs costs = fit(cases, rounds);
  if (rounds == 0) {
    list(cases);
  } else {
    std::cout << source_of(costs);
  }
  std::fprintf(stderr, "%zu cases: the rule's choice takes %.3f times as long as the fastest (loss %.4f)\n",
               cases.size(), std::exp(mean_over(cases, costs, &Score::regret)),
               mean_over(cases, costs, &Score::loss));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "rule_fit: " << error.what() << '\n';
  return 1;
}
