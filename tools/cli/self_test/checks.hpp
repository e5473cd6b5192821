#pragma once

#include <barecuda/tier.hpp>

#include <string>
#include <vector>

#include "trials/trial.hpp"

namespace barecuda::cli {

/// One line of the self-test: an operation, in one mode if it has several.
struct Check {
  std::string name{};
  trials::Scenario scenario{};
  Tier least_tier = Tier::sm75;
  bool takes_strides = true;
};

const std::vector<Check>& all_checks();

}  // namespace barecuda::cli
