#include "dev/rule/fit/times.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "dev/rule/case.hpp"
#include "math/builtin/choose.hpp"
#include "math/builtin/pieces.hpp"

namespace barecuda::rule {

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

double log_estimate(const Timed& option, const builtin::Costs& costs) {
  return std::log(
      fitted_estimate(option.staged, option.config, option.geometry, h100, costs, builtin::Neighbours::same));
}

}  // namespace barecuda::rule
