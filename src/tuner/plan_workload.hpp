#pragma once

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "math/form.hpp"
#include "math/tuning.hpp"
#include "tuner/operands.hpp"
#include "tuner/session.hpp"

namespace barecuda::detail {

struct OperandSet {
  AnyView input, weights, out;
  Addends addends;
};

/// Several sets for a small problem: one replay then runs on each, and its fixed cost is spread over them.
std::vector<OperandSet> random_operand_sets(const Gpu& gpu, const Forms& forms);

/// Several times what a change in the order of summation can do, and far less than a wrong element.
double tolerance_for(const Arithmetic& arithmetic);

template <class Planner, class Spec>
TuneResult tune_plan(const Gpu& gpu, const TuningStore& store, const TuneOptions& options, const Spec& spec) {
  const Planner planner(gpu);
  const TuningKey key = tuning_key(gpu, spec);
  const Forms forms = forms_of(spec);
  if (forms.out.span() == 0 || forms.input.span() == 0) {
    fail(ErrorKind::invalid_argument, key, " has a size of 0, so there is nothing to tune; leave it out");
  }
  const auto builds = [&](const std::string& config) {
    try {
      return !planner.plan(spec, config).info().config.empty();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      return false;
    }
  };
  return tune_or_reuse(gpu, store, options, key, builds, [&] {
    const std::vector<std::string> configs = planner.candidates(spec);
    const std::vector<OperandSet> sets = random_operand_sets(gpu, forms);
    const auto record = [&, configs, sets](std::size_t index) {
      const auto plan = planner.plan(spec, configs[index]);
      std::vector<PreparedWeights> weights;
      weights.reserve(sets.size());
      for (const OperandSet& set : sets) weights.push_back(plan.prepare(gpu, set.weights));
      return gpu.capture([&] {
        for (std::size_t i = 0; i < sets.size(); ++i)
          plan.run(gpu, sets[i].input, weights[i], sets[i].out, sets[i].addends);
      });
    };
    return Workload{.names = configs,
                    .record = record,
                    .runs = sets.size(),
                    .output = sets[0].out,
                    .tolerance = tolerance_for(resolve(spec).arithmetic)};
  });
}

}  // namespace barecuda::detail
