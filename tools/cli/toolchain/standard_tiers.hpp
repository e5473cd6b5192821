#pragma once

#include <barecuda/tier.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

// The one list of tiers and cubins that a kernel project gets by naming tiers without their cubins.
namespace barecuda::toolchain {

inline constexpr std::array standard_tiers{Tier::sm75, Tier::sm80, Tier::sm90, Tier::sm90a};

/// The cubins of `tier` in an area that has `tiers`. Each GPU gets one, from the highest tier that runs on
/// it.
inline std::vector<Target> standard_cubins(Tier tier, std::span<const Tier> tiers) {
  std::vector<Target> cubins;
  for (const int sm : {75, 80, 86, 87, 89, 90, 100, 103, 120, 121}) {
    const auto runs = [sm](Tier each) { return each.target.ptx_runs_on(Target{sm}.capability()); };
    if (runs(tier) && std::ranges::none_of(tiers, [&](Tier other) { return other > tier && runs(other); }))
      cubins.push_back({sm, tier.target.scope});
  }
  return cubins;
}

}  // namespace barecuda::toolchain
