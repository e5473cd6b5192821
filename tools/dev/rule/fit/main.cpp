// Fits the Hopper rule to the times that `rule_sweep` took on an H100, which come on standard input.
//
// usage: rule_fit costs ROUNDS > costs.cpp   fits the constants of the model
//        rule_fit trees COUNT > trees.cpp    fits the trees that correct it, and tries them on unseen cases
//        rule_fit list                       says how the present rule does on each case
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>

#include "dev/rule/fit/cost_names.hpp"
#include "dev/rule/fit/fit_costs.hpp"
#include "dev/rule/fit/fit_trees.hpp"

namespace barecuda::rule {
namespace {

using Trees = std::span<const builtin::Tree>;

const Timed& chosen_from(const std::vector<Timed>& options, Trees trees) {
  return *std::ranges::min_element(options, {}, [&](const Timed& option) {
    return log_estimate(option, builtin::fitted_costs) +
           std::log(correction(features_of(option.staged, option.config, option.geometry, h100), trees));
  });
}

/// The geometric mean of the chosen option's time over the fastest's.
double regret(const Cases& cases, Trees trees) {
  double total = 0;
  for (const auto& [name, options] : cases)
    total += chosen_from(options, trees).log_time - fastest_of(options).log_time;
  return std::exp(total / static_cast<double>(cases.size()));
}

/// Each fifth of the cases is tried on trees that are fitted to the rest.
double regret_on_unseen(const Cases& cases, int count) {
  constexpr int folds = 5;
  double product = 1;
  for (int fold = 0; fold < folds; ++fold) {
    Cases seen;
    Cases unseen;
    for (int index = 0; const auto& entry : cases) (index++ % folds == fold ? unseen : seen).insert(entry);
    product *= regret(unseen, fit_trees(seen, count));
  }
  return std::pow(product, 1.0 / folds);
}

void list(const Cases& cases) {
  for (const auto& [name, options] : cases) {
    const Timed& chosen = chosen_from(options, builtin::fitted_trees());
    const Timed& fastest = fastest_of(options);
    std::printf("%.2f\t%s\t%s\t%s\t%.1f\n", std::exp(chosen.log_time - fastest.log_time), name.c_str(),
                to_string(chosen.config).c_str(), to_string(fastest.config).c_str(),
                std::exp(fastest.log_time));
  }
  std::printf("%.3f\tthe geometric mean\n", regret(cases, builtin::fitted_trees()));
}

void write_trees(const Cases& cases, int count) {
  const std::vector<builtin::Tree> trees = fit_trees(cases, count);
  std::cout << source_of(trees);
  std::fprintf(
      stderr,
      "%zu cases. The choice takes %.3f times as long as the fastest with no trees, %.3f with them, and "
      "%.3f on cases that they have not seen.\n",
      cases.size(), regret(cases, {}), regret(cases, trees), regret_on_unseen(cases, count));
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 1 && arguments[0] == "list") return list(read_times(std::cin));
  if (arguments.size() != 2 || (arguments[0] != "costs" && arguments[0] != "trees"))
    throw std::invalid_argument("usage: rule_fit costs ROUNDS | trees COUNT | list < TIMES");
  const int count = std::stoi(arguments[1]);
  if (count < 1) throw std::invalid_argument("the count must be positive");
  if (arguments[0] == "trees") return write_trees(read_times(std::cin), count);
  std::cout << source_of(fit_costs(read_times(std::cin), count));
}

}  // namespace
}  // namespace barecuda::rule

int main(int argc, char** argv) try {
  barecuda::rule::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "rule_fit: " << error.what() << '\n';
  return 1;
}
