#include <barecuda/tuner.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "tuner/session.hpp"

namespace barecuda {
namespace {

std::vector<std::string> checked_names(const Trial& trial) {
  const auto require = [&](bool condition, const std::string& problem) {
    if (!condition) detail::fail(ErrorKind::invalid_argument, "the trial of '", trial.key, "' ", problem);
  };
  require(!trial.variants.empty(), "has no variants; give at least the default");
  require(!trial.output.empty() && trial.output.contiguous() && trial.output.writable(),
          "needs a contiguous, writable output; give the tensor that the variants write");
  require(trial.tolerance >= 0, "has a tolerance that is negative or NaN; use 0 for equality");
  std::vector<std::string> names;
  for (const Variant& variant : trial.variants) {
    require(!variant.name.empty() && variant.run, "has a variant without a name or a function; give both");
    require(std::ranges::count(names, variant.name) == 0,
            "has two variants named '" + variant.name + "'; rename one");
    names.push_back(variant.name);
  }
  return names;
}

}  // namespace

TuneResult Tuner::tune(const Trial& trial) const {
  const std::vector<std::string> names = checked_names(trial);
  const auto known = [&](const std::string& choice) { return std::ranges::count(names, choice) != 0; };
  const auto record = [&](std::size_t index) {
    return gpu_.capture([&] { trial.variants[index].run(gpu_); });
  };
  return detail::tune_or_reuse(gpu_, store_, options_, trial.key, known, [&] {
    return detail::Workload{.names = names,
                            .record = record,
                            .output = trial.output,
                            .tolerance = trial.tolerance,
                            .reset = trial.reset};
  });
}

}  // namespace barecuda
