// Runs a spec in enough of the built-in engine's configurations to cover each kernel and each path through
// it.
#pragma once

#include <cstdlib>
#include <set>

#include "base/text.hpp"
#include "math/builtin/launches.hpp"
#include "math/builtin/lower.hpp"
#include "math/builtin/routine.hpp"
#include "math/fixture.hpp"

namespace barecuda::test {

/// The simulator takes small shapes and few variants. So does the race checker, which sets SMALL_SHAPES.
inline bool at_full_size() { return on_gpu() && std::getenv("SMALL_SHAPES") == nullptr; }

inline void for_each_tier(const std::function<void(const Gpu&, const Backend&)>& body) {
  for_each_backend(
      [&](const Gpu& gpu, const Backend& backend) {
        if (backend.engine == Engine::builtin) body(gpu, backend);
      },
      true);
}

template <class Spec>
std::vector<builtin::Option> options_on(const Gpu& gpu, const Spec& spec) {
  const builtin::Product product = builtin::lower(detail::resolve(spec));
  return builtin::options_for(product, builtin::hardware_of(gpu, product.mode));
}

/// The features of a configuration that select code in a kernel.
inline std::vector<std::string> traits_of(const builtin::Config& config, const builtin::Launches& launches) {
  using detail::cat;
  const std::string variant =
      cat(config.splits > 1 ? "split " : "", launches.reduction ? "shared " : "",
          config.streams ? "stream " : "", config.cluster_rows, config.cluster_columns,
          launches.hopper && launches.hopper->pipeline.is_persistent() ? " persistent " : " ",
          static_cast<int>(config.staging), static_cast<int>(config.family));
  const std::string& entry = launches.product.entry;
  if (at_full_size()) return {cat(entry, ' ', variant), cat(entry, ' ', config.rows)};
  return {entry, variant};
}

/// Calls `check(option)` for each option that has a trait which none before it had, and gives the traits.
template <class Check>
std::set<std::string> for_each_variant(const Gpu& gpu, const builtin::Product& product, const Check& check) {
  const builtin::Hardware hardware = builtin::hardware_of(gpu, product.mode);
  std::set<std::string> covered;
  for (const builtin::Option& option : builtin::options_for(product, hardware)) {
    const std::size_t before = covered.size();
    for (std::string& trait :
         traits_of(option.config, launches_for(product, option.config, hardware).front()))
      covered.insert(std::move(trait));
    if (covered.size() == before) continue;
    INFO(detail::cat(builtin::to_string(product.mode), ' ', to_string(option.config)));
    check(option);
  }
  return covered;
}

struct Precision {
  DType type;
  Math math = Math::fp32;
};

inline constexpr std::array<Precision, 5> every_precision{
    {{DType::f32}, {DType::f16}, {DType::f32, Math::tf32}, {DType::f32, Math::tf32x3}, {DType::bf16}}};

/// Checks the variants of the spec against FP64, in every tier and in the first `precisions` modes.
template <class Planner, class Spec>
void check_variants(Spec spec, std::size_t precisions = every_precision.size()) {
  for_each_tier([&](const Gpu& gpu, const Backend& backend) {
    const Planner planner(gpu);
    // The `sm90` tier is the code of `sm80` with dependent launch, which the simulator need not run in every
    // mode.
    const bool repeats = !on_gpu() && backend.tier_limit == Tier::sm90;
    for (const auto& [type, math] :
         std::span(every_precision).first(on_gpu() ? every_precision.size() : precisions)) {
      if (!backend.has(gpu, type, math) || (repeats && type != DType::f16)) continue;
      spec.type = type;
      spec.math = math;
      const Trial trial(gpu, spec);
      const auto check = [&](const builtin::Option& option) {
        trial.out.reset(gpu);
        trial.run(gpu, planner.plan(spec, to_string(option.config)));
        CHECK_EQ(trial.error(gpu), "");
      };
      CHECK(for_each_variant(gpu, builtin::lower(detail::resolve(spec)), check).size() >= 4);
    }
  });
}

}  // namespace barecuda::test
